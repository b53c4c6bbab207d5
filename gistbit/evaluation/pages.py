"""Reports are HTML pages that need nothing else. Their templates extend page.html."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from gistbit.errors import InputError


def check_target(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm") or not path.parent.is_dir():
        raise InputError(f"The report must be an .html file in a folder that exists, not {path}.")


def render_page(template: str, **values: Any) -> str:
    """`template` is a path in the package."""
    pages = Environment(loader=PackageLoader("gistbit", "."), autoescape=True, undefined=StrictUndefined)
    return pages.get_template(template).render(values)
