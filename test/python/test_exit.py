import os
import subprocess
import sys

PIPELINE = """
import threading
import halide as hl, lanewise

target = hl.Target("host-vulkan-vk_v10")
x, thread, f = hl.Var("x"), hl.Var("thread"), hl.Func("f")
f[x] = x * 3
pipeline = lanewise.enable(f.gpu_tile(x, thread, 64), target)
"""


def run(script: str, **environment: str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-c", PIPELINE + script]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def test_exit_is_clean_with_live_buffers_and_work_in_flight() -> None:
    result = run("""
freed_at_exit = hl.Buffer(hl.Int(32), [64])
pipeline.realize(freed_at_exit, target)
launched = threading.Event()

def never_return():
    never_freed = hl.Buffer(hl.Int(32), [1 << 21])
    pipeline.realize(never_freed, target)
    print(freed_at_exit.device_dirty(), never_freed.device_dirty())
    launched.set()
    threading.Event().wait()

threading.Thread(target=never_return, daemon=True).start()
assert launched.wait(300)
""")

    assert (result.returncode, result.stdout, result.stderr) == (0, "True True\n", "")


def test_no_driver_is_an_exception_that_says_what_to_install() -> None:
    result = run("pipeline.realize([64], target)", VK_DRIVER_FILES=os.devnull)

    assert result.returncode == 1
    assert "HalideError" in result.stderr
    assert "Install your GPU's Vulkan driver" in result.stderr


def test_an_upload_without_a_device_is_an_exception() -> None:
    script = "b = hl.Buffer(hl.Int(32), [8]); b.set_host_dirty(); lanewise.copy_to_device(b)"
    result = run(script, LANEWISE_DEVICE="no such device")

    assert result.returncode == 1
    assert "HalideError" in result.stderr
    assert '"no such device", which matches no device' in result.stderr
