// Unpacks what packing.py packed. An array is {shape, data}, with `data` flat and in row-major order.

async function inflated(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return new Response(
    new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")),
  ).arrayBuffer();
}

function fromBytePlanes(bytes) {
  const count = bytes.length / 3;
  const bits = new Uint32Array(count);
  for (let index = 0; index < count; index++) {
    bits[index] = (bytes[index] << 24) | (bytes[count + index] << 16) | (bytes[2 * count + index] << 8);
  }
  return new Float32Array(bits.buffer);
}

function* cut(data, layout) {
  let start = 0;
  for (const [name, shape] of layout) {
    const size = shape.reduce((product, length) => product * length);
    yield [name, { shape, data: data.subarray(start, (start += size)) }];
  }
}

/** A Map from tensor names to arrays. */
export async function unpack(packed) {
  const [floats, codes] = await Promise.all([inflated(packed.floats), inflated(packed.codes)]);
  const arrays = new Map(cut(fromBytePlanes(new Uint8Array(floats)), packed.exact));
  for (const [name, { shape, data: levels }] of cut(new Int8Array(codes), packed.vectors)) {
    const [peaks, printed] = [arrays.get(`${name}.peaks`).data, arrays.get(`${name}.printed`)];
    const [width, exact] = [shape.at(-1), printed.shape.at(-1)];
    const data = new Float32Array(levels.length);
    peaks.forEach((peak, row) => {
      const unit = peak / packed.levels ** 2;
      for (let at = row * width; at < (row + 1) * width; at++)
        data[at] = levels[at] * Math.abs(levels[at]) * unit;
      data.set(printed.data.subarray(row * exact, (row + 1) * exact), row * width);
    });
    arrays.set(name, { shape, data });
  }
  return arrays;
}

/** The row along the last axis that `indices` pick out. */
export function rowOf({ shape, data }, ...indices) {
  const start = indices.reduce((offset, index, axis) => offset * shape[axis] + index, 0) * shape.at(-1);
  return data.subarray(start, start + shape.at(-1));
}
