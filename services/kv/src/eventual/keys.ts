// How a key is stored: `<N><position>/<kind>/<name>`. The position is four hexadecimal digits of the name's hash, so keys
// that live on the same nodes are neighbours on disk, and a partition or a leaf of the Merkle tree is just a prefix.
import { hash32 } from "@casebook/hashing";
import { KINDS, type Kind } from "./kinds.ts";

export const MAX_COPIES = 5;
export const PARTITIONS = 256;
/** The lengths of a prefix that names a partition, a sixteenth of one, and a sixteenth of that. */
export const TREE_DEPTHS = [3, 4, 5];
/** The range that all such keys lie in. */
export const ALL_KEYS = ["1", String(MAX_COPIES + 1)] as const;

export const nameOf = (userId: string, bucket: string, key: string) => `${bucket}/${userId}/${key}`;

export const keyOf = (copies: number, kind: Kind, name: string) =>
  `${copies}${(hash32(name) >>> 16).toString(16).padStart(4, "0")}/${kind}/${name}`;

// These two also take a prefix.
export const copiesOf = (key: string) => Number(key[0]);
export const partitionOf = (key: string) => Number.parseInt(key.slice(1, 3), 16);

export function kindOf(key: string): Kind {
  const kind = KINDS.find((kind) => key.startsWith(kind, 6));
  if (!kind) throw new RangeError(`A later version stored ${key}`);
  return kind;
}

export const prefixOf = (copies: number, partition: number) =>
  copies + partition.toString(16).padStart(2, "0");
