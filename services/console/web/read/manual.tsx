// The README, and the pages under docs/.
import { Heading } from "../parts/heading.tsx";
import { Document } from "./document.tsx";
import { useSource } from "./source.ts";

export default function Manual({ path }: { path: string }) {
  const { data } = useSource(path);
  const title = data && "text" in data ? /^# (.+)/.exec(data.text)?.[1] : undefined;
  return (
    <>
      <Heading title={title ?? "Manual"} />
      <Document key={path} path={path} />
    </>
  );
}
