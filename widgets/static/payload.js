// Reads what `pack` in _view.py writes.

const ARRAY_TYPES = {
  int8: Int8Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  float32: Float32Array,
};

async function unpack(bytes) {
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const buffer = await new Response(stream).arrayBuffer();
  let offset = 4 + new DataView(buffer).getUint32(0, true);
  const scene = JSON.parse(new TextDecoder().decode(buffer.slice(4, offset)));
  for (const [name, type, length] of scene.arrays) {
    scene[name] = new ARRAY_TYPES[type](buffer.slice(offset, (offset += length)));
  }
  return scene;
}

/** Call `show` with each scene, unless a newer one arrived while it was being unpacked. */
export function watchScene(state, show) {
  let latest = 0;
  const load = async () => {
    const turn = ++latest;
    const scene = await unpack(state.get("_scene"));
    if (turn === latest) show(scene);
  };
  state.watch(["_scene"], load);
  state.endings.push(() => latest++);
  load();
}
