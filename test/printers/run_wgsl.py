"""Runs the WGSL launches that drivers.cpp sends, binding them as Halide's WebGPU runtime does."""

import struct
import sys

import wgpu


def get() -> bytes:
    length = sys.stdin.buffer.read(4)
    if not length:
        sys.exit()
    return sys.stdin.buffer.read(*struct.unpack("I", length))


def put(message: bytes) -> None:
    sys.stdout.buffer.write(struct.pack("I", len(message)) + message)
    sys.stdout.buffer.flush()


def launch(device: wgpu.GPUDevice) -> list[bytes]:
    source, entry = get().decode(), get().decode()
    blocks, threads = struct.unpack("3I", get()), struct.unpack("3I", get())
    shared_bytes, buffer_count = struct.unpack("2I", get())
    scalars = get()
    contents = [get() for _ in range(buffer_count)]

    constants = {f"wgsize_{axis}": count for axis, count in zip("xyz", threads, strict=True)}
    # An array may not be empty, and that of another kernel in the module can have this size too.
    constants["workgroup_mem_bytes"] = max(shared_bytes, 16)
    # wgpu rejects some valid modules with several entry points while it applies overrides.
    for name, value in constants.items():
        source = source.replace(f"override {name} : u32;", f"const {name} : u32 = {value}u;")
    pipeline = device.create_compute_pipeline(
        layout="auto",
        compute={"module": device.create_shader_module(code=source), "entry_point": entry},
    )
    buffers = [device.create_buffer_with_data(data=c, usage="STORAGE|COPY_SRC") for c in contents]
    groups = [buffers]
    if scalars:
        groups.append([device.create_buffer_with_data(data=scalars, usage="UNIFORM")])

    commands = device.create_command_encoder()
    compute = commands.begin_compute_pass()
    compute.set_pipeline(pipeline)
    for number, group in enumerate(groups):
        entries = [{"binding": i, "resource": {"buffer": b}} for i, b in enumerate(group)]
        layout = pipeline.get_bind_group_layout(number)
        compute.set_bind_group(number, device.create_bind_group(layout=layout, entries=entries))
    compute.dispatch_workgroups(*blocks)
    compute.end()
    device.queue.submit([commands.finish()])
    return [bytes(device.queue.read_buffer(buffer)) for buffer in buffers]


def main() -> None:
    device = wgpu.gpu.request_adapter_sync().request_device_sync()
    while True:
        try:
            reply = [b"", *launch(device)]
        except wgpu.GPUError as error:
            reply = [str(error).encode()]
        for message in reply:
            put(message)


if __name__ == "__main__":
    main()
