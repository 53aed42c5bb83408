// Tries as bytes: the arrays as they lie in memory, each after its length and padded to eight bytes, so that reading
// them back is only a matter of pointing at them. In front go the format's version and the number of tries.
import { Buffer } from "node:buffer";
import { Trie } from "./trie.ts";

/** It reads as another number on a machine of the other byte order, which therefore refuses the bytes too. */
const FORMAT = 1;
const WORD = 8;

const padding = (bytes: number) => -bytes & (WORD - 1);
const word = (value: number) => new Uint8Array(Float64Array.of(value).buffer);

export function encode(tries: readonly Trie[]): Uint8Array[] {
  const arrays = tries.flatMap(({ phrases, nodes }) => [
    ...[phrases.scores, phrases.starts, phrases.keyLengths, phrases.textLengths, phrases.bytes],
    ...[nodes.children, nodes.topStarts, nodes.tops, nodes.depths, nodes.labels],
  ]);
  return [
    word(FORMAT),
    word(tries.length),
    ...arrays.flatMap(({ buffer, byteOffset, byteLength, length }) => [
      word(length),
      new Uint8Array(buffer, byteOffset, byteLength),
      new Uint8Array(padding(byteLength)),
    ]),
  ];
}

/** Bytes that are cut short or of another format are refused. Finding other damage is a checksum's job. */
export function decode(buffer: ArrayBuffer): Trie[] {
  let offset = 0;
  function readWord(): number {
    offset += WORD;
    return new Float64Array(buffer, offset - WORD, 1)[0] ?? 0;
  }
  function read<T extends ArrayBufferView>(Kind: new (of: ArrayBuffer, at: number, length: number) => T): T {
    const length = readWord();
    const array = new Kind(buffer, offset, length);
    offset += array.byteLength + padding(array.byteLength);
    return array;
  }

  if (readWord() !== FORMAT) throw new RangeError(`These bytes are not tries of format ${FORMAT}`);
  return Array.from({ length: readWord() }, () => {
    const phrases = {
      scores: read(Float64Array),
      starts: read(Uint32Array),
      keyLengths: read(Uint16Array),
      textLengths: read(Uint16Array),
    };
    const { byteOffset, length } = read(Uint8Array);
    const nodes = {
      children: read(Uint32Array),
      topStarts: read(Uint32Array),
      tops: read(Uint32Array),
      depths: read(Uint16Array),
      labels: read(Uint8Array),
    };
    return new Trie({ ...phrases, bytes: Buffer.from(buffer, byteOffset, length) }, nodes);
  });
}
