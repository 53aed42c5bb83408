// A file as a strip of its blocks, each as wide as it is large.
import type { Upload } from "@casebook/drive/api";
import { Stats } from "../../parts/card.tsx";
import { amount, bytes, percent } from "../../parts/formats.ts";

export function Blocks({ blocks, blockCount, newBytes, size }: Upload) {
  const fresh = blocks.filter(({ isNew }) => isNew).length;
  let end = 0;
  const placed = blocks.map((block) => {
    end += block.size;
    return { ...block, start: end - block.size };
  });
  return (
    <>
      <svg
        className="blocks"
        viewBox={`0 0 ${end || 1} 1`}
        preserveAspectRatio="none"
        role="img"
        aria-label={`${fresh} of ${blocks.length} blocks are new`}
      >
        {placed.map(({ hash, start, size, isNew }) => (
          <rect key={start} x={start} width={size} height={1} className={isNew ? "new" : undefined}>
            <title>{`${hash.slice(0, 12)}, ${bytes(size)}, ${isNew ? "new" : "already stored"}`}</title>
          </rect>
        ))}
      </svg>
      <Stats
        of={{
          blocks: amount(blockCount),
          "new blocks": amount(fresh),
          "new bytes": bytes(newBytes),
          "already stored": percent(size > 0 ? 1 - newBytes / size : null),
        }}
      />
    </>
  );
}
