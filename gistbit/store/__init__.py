"""What gistbit keeps in a cluster, and how it reaches one."""
