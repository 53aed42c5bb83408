// Cut a node off, write on both sides, and watch the siblings meet.
import { useState } from "react";
import type { TryProps } from "../study/try.tsx";
import { Cart } from "./kv/cart.tsx";
import { Key } from "./kv/key.tsx";
import { useNodes, Via } from "./kv/nodes.tsx";
import { Ring } from "./kv/ring.tsx";

export default function Kv({ actor }: TryProps) {
  const nodes = useNodes(actor);
  const [via, setVia] = useState("kv");
  const choice = <Via nodes={nodes.data?.items} value={via} onChange={setVia} />;
  return (
    <>
      <Ring actor={actor} nodes={nodes} />
      <Key actor={actor} via={via} choice={choice} />
      <Cart actor={actor} via={via} choice={choice} />
    </>
  );
}
