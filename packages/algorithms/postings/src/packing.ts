// Numbers packed tightly. A variable-length integer has seven bits to a byte, low ones first, and the eighth says that
// more follow. Lists store the gaps between their numbers, so most take one byte.

/** A typed array that grows. */
export class Column<Values extends Uint8Array | Uint32Array | Float64Array> {
  length = 0;
  #values: Values;
  readonly #Kind: new (
    length: number,
  ) => Values;

  constructor(Kind: new (length: number) => Values) {
    this.#Kind = Kind;
    this.#values = new Kind(256);
  }

  /** Longer than `length`, and replaced when the column grows. */
  get values(): Values {
    return this.#values;
  }

  get bytes(): Uint8Array {
    return new Uint8Array(this.#values.buffer, 0, this.length * this.#values.BYTES_PER_ELEMENT);
  }

  push(value: number): void {
    if (this.length === this.#values.length) {
      const longer = new this.#Kind(2 * this.length);
      longer.set(this.#values);
      this.#values = longer;
    }
    this.#values[this.length++] = value;
  }
}

export class Writer {
  length = 0;
  #buffer = new Uint8Array(256);

  /** A view, which the next write may change. */
  get bytes(): Uint8Array {
    return this.#buffer.subarray(0, this.length);
  }

  number(value: number): void {
    this.#makeRoom(5);
    for (; value > 127; value >>>= 7) this.#buffer[this.length++] = value | 128;
    this.#buffer[this.length++] = value;
  }

  append(bytes: Uint8Array): void {
    this.#makeRoom(bytes.length);
    this.#buffer.set(bytes, this.length);
    this.length += bytes.length;
  }

  #makeRoom(bytes: number): void {
    if (this.length + bytes <= this.#buffer.length) return;
    const longer = new Uint8Array(2 * (this.length + bytes));
    longer.set(this.bytes);
    this.#buffer = longer;
  }
}

export class Reader {
  at: number;
  readonly #bytes: Uint8Array;

  constructor(bytes: Uint8Array, at = 0) {
    this.#bytes = bytes;
    this.at = at;
  }

  number(): number {
    let value = 0;
    for (let shift = 0; ; shift += 7) {
      const byte = this.#bytes[this.at++] ?? 0;
      value |= (byte & 127) << shift;
      if (byte < 128) return value;
    }
  }

  skip(numbers: number): void {
    while (numbers > 0) if ((this.#bytes[this.at++] ?? 0) < 128) numbers--;
  }
}
