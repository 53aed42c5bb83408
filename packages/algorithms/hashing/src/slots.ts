// Redis Cluster's way to spread keys: a key belongs for good to one of 16,384 slots, and a table says which node
// has each slot. Unlike a ring it is perfectly even, but the table is state that everyone must agree on.

export const SLOTS = 16_384;

const utf8 = new TextEncoder();

/** CRC-16/XMODEM. */
function crc16(bytes: Uint8Array): number {
  let crc = 0;
  for (const byte of bytes) {
    crc ^= byte << 8;
    for (let bit = 0; bit < 8; bit++) crc = ((crc << 1) ^ (crc & 0x8000 ? 0x1021 : 0)) & 0xffff;
  }
  return crc;
}

/** If a key's first braces hold anything, only that is hashed, so keys with one such tag stay together. */
export function slotOf(key: string): number {
  const tag = /^[^{]*\{([^}]+)\}/.exec(key)?.[1];
  return crc16(utf8.encode(tag ?? key)) % SLOTS;
}

/** Returns the node of each slot. Shares are even, and as few slots as that allows differ from `before`. */
export function assignSlots(nodes: readonly string[], before: readonly string[] = []): string[] {
  if (nodes.length === 0) throw new RangeError("Slots need at least one node");
  const held = (node: string) => before.filter((owner) => owner === node).length;
  // The slots that do not divide evenly go to those who have the most already.
  const room = new Map(
    nodes
      .map((node) => ({ node, slots: held(node) }))
      .sort((a, b) => b.slots - a.slots)
      .map(({ node }, rank) => [node, Math.ceil((SLOTS - rank) / nodes.length)]),
  );
  function claim(node = ""): string | undefined {
    const left = room.get(node) ?? 0;
    if (left > 1) room.set(node, left - 1);
    else room.delete(node);
    return left > 0 ? node : undefined;
  }
  const kept = Array.from({ length: SLOTS }, (_, slot) => claim(before[slot]));
  return kept.map((node) => node ?? claim(room.keys().next().value) ?? "");
}
