// `casebook feed …`
import { resolve } from "node:path";
import type { Commands } from "@casebook/platform/lab";
import { readEdgeList } from "./edge-list.ts";
import { importGraph } from "./import.ts";

const figure = (value: number) => value.toLocaleString("en-US");

export const commands: Commands = (command, { stack, progress }) => {
  command
    .command("import-graph")
    .description("add users and follows from an edge list: on each line a follower, then a followee")
    .argument("<file>")
    .option("--mutual", "the graph is undirected: each line is a follow both ways")
    .option("--prefix <text>", "makes a node's number into a handle", "node")
    .action(async (file, options) => {
      // npm runs scripts in the checkout, and says in INIT_CWD where the person really is.
      const graph = await readEdgeList(resolve(process.env.INIT_CWD ?? "", file), options);
      progress(`The edges begin on line ${graph.firstLine}`);
      const follows = graph.edges.length / 2;
      const refused = await importGraph(await stack(), graph, (sent) => {
        if (sent % 20_000 === 0) progress(`Sent ${figure(sent)} of ${figure(follows)} follows`);
      });
      console.log(
        `Imported ${figure(follows - refused)} follows among ${figure(graph.handles.length)} users, such as ${graph.handles[0]}`,
      );
      if (refused > 0) console.log(`Left out ${figure(refused)}, for a block or the limit of 5,000 a user`);
    });
};
