import { graphChart, toneOf } from "../charts/graph.js";
import { el } from "../dom.js";
import { capital, date, plural } from "../format.js";
import { empty, evidence, meta, rows, searchBox, section, table, tag } from "../parts.js";
import { href } from "../route.js";
import { get } from "../session.js";

export const title = "Graph";

const LINKS = 24;
const MOST_LINKS = 200;

export const filters = () => searchBox("q", "Find an entity", "Find a person, project, pull request, file or tool");

export async function load({ q, entity, all }, signal) {
  if (q || !entity) return choices(await get("entities", { q }, signal), q);
  const graph = await get("graph", { entity, limit: all ? MOST_LINKS : LINKS }, signal);
  const nodes = new Map(graph.nodes.map((node) => [node.id, node]));
  const centre = nodes.get(graph.entity);
  const name = (id) => el("a.name", { href: href("graph", { entity: id }) }, nodes.get(id).name);
  const row = (edge) => [name(edge.source), edge.relation, name(edge.target), edge.count, el("time", date(edge.timestamp)), evidence(edge.event_ids)];
  const left = `${plural(graph.omitted, "more link")}`;
  return [
    el("h2.title", centre.name),
    meta(kindTag(centre), plural(graph.edges.length + graph.omitted, "link")),
    graphChart(graph),
    graph.omitted > 0 && (all ? el("p.quiet", `And ${left}.`) : el("a.button", { href: href("graph", { entity, all: "true" }) }, `Show ${left}`)),
    section("Links", table(["From", "Link", "To", "Events", "Latest", "Evidence"], graph.edges.map(row))),
  ];
}

const kindTag = (node) => tag(capital(node.kind), toneOf(node.kind));

function choices({ entities }, q) {
  const row = (node) =>
    el("a.row.entity", { href: href("graph", { entity: node.id }) }, el("p", node.name), meta(plural(node.count, "event"), kindTag(node)));
  if (entities.length) return section(q ? "Matches" : "Most linked", rows(entities.map(row)));
  return q
    ? empty("No entity matches", "Try a shorter part of its name.")
    : empty("The graph is empty", "Links are drawn from conversations and GitHub activity when memory is consolidated.", "memwell consolidate");
}
