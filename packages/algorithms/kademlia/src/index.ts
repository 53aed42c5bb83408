export { KademliaNode, type Options, type Reply, type Request } from "./node.ts";
export { type Contact, nearestTo, randomId } from "./table.ts";
