// Sends searches as Dashboards does, with its client and its header. Reads {node, index, bodies} on stdin.
import { json } from "node:stream/consumers";
import { Client } from "@opensearch-project/opensearch";

const { node, index, bodies } = await json(process.stdin);
const client = new Client({ node, headers: { "x-opensearch-product-origin": "opensearch-dashboards" } });
const params = { ignore_unavailable: true, track_total_hits: true, timeout: "30000ms", preference: `${Date.now()}` };

await client.nodes.info({ filter_path: ["nodes.*.version", "nodes.*.http.publish_address"] });
const responses = await Promise.all(bodies.map((body) => client.search({ index, body, ...params })));
console.log(JSON.stringify(responses.map(({ body }) => body)));
