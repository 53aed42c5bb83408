// Drain a rate limit, and change the members of a ring.
import type { TryProps } from "../study/try.tsx";
import { Limit } from "./gateway/limit.tsx";
import { RingDemo } from "./gateway/ring.tsx";

export default function Gateway({ actor }: TryProps) {
  return (
    <>
      <Limit actor={actor} />
      <RingDemo />
    </>
  );
}
