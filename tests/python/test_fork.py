"""Forked children, as PyTorch's DataLoader makes them. Each test is a program of its own."""

import pytest

from programs import needs, run_program

PRELUDE = """
import gc, os, signal, sys, time, numpy, pytest
from cudavision import Pipeline, PipelineError
from pictures import counter, host

def play(line=counter(3)):
    with Pipeline(line) as frames:
        return [int(host(frame).max()) for frame in frames]

def in_child(function):
    if not (child := os.fork()):
        signal.alarm(60)
        function()
        sys.exit()  # unlike os._exit, this runs finalizers
    assert os.waitpid(child, 0)[1] == 0

def check_refused():
    os.environ["GST_CUDAVISION_BACKEND"] = "auto"
    for backend in "auto", "cuda":
        with pytest.raises(PipelineError, match="spawn"):
            play(f"videotestsrc num-buffers=1 ! cudaflip backend={backend}")

def check_cpu():
    os.environ["GST_CUDAVISION_BACKEND"] = "cpu"
    assert play() == [1, 2, 3]
"""

on_cpu = pytest.mark.parametrize("backend", ["cpu"], indirect=True)
on_gpu = pytest.mark.parametrize("backend", ["cuda"], indirect=True)


# GLib parks an idle thread in one place for half a second, and then in another.
@pytest.mark.parametrize("pause", [0, 0.7])
def test_children_and_grandchildren_play_on_the_cpu(pause):
    run_program(
        PRELUDE,
        f"""
        def child():
            check_cpu()
            with Pipeline("videotestsrc ! queue ! videoconvert n-threads=2 ! cudaflip") as endless:
                endless.pull()
                endless.end()
                endless.wait()
            in_child(check_cpu)

        assert play() == [1, 2, 3]
        time.sleep({pause})
        in_child(child)
        assert play() == [1, 2, 3]
        """,
    )


@on_cpu
def test_a_child_draws_text_in_fonts_that_its_parent_has_not_used():
    run_program(
        PRELUDE,
        """
        def draws(font):
            return play(
                "videotestsrc num-buffers=1 pattern=black ! video/x-raw,format=GRAY8 ! "
                f"cudadraw roi=9,90,9,9 roi-labels=Київ color=#000000 font={font}"
            ) == [255]

        def child():
            assert draws("40px") and draws("50px")

        assert draws("40px")
        in_child(child)
        assert draws("60px")
        """,
    )


@on_cpu
def test_timers_fire_in_a_child():
    run_program(
        PRELUDE,
        """
        import ctypes, threading
        gst, pointer = ctypes.CDLL("libgstreamer-1.0.so.0"), ctypes.c_void_p
        gst.gst_system_clock_obtain.restype = gst.gst_clock_new_single_shot_id.restype = pointer
        fired = threading.Semaphore(0)
        callback = ctypes.CFUNCTYPE(ctypes.c_int)(lambda: fired.release() or 1)

        def use_timer():
            play()
            clock = pointer(gst.gst_system_clock_obtain())
            timer = pointer(gst.gst_clock_new_single_shot_id(clock, ctypes.c_uint64(1)))
            gst.gst_clock_id_wait_async(timer, callback, None, None)
            assert fired.acquire(timeout=30)

        use_timer()
        time.sleep(0.1)
        in_child(use_timer)
        """,
    )


def test_a_child_beside_a_playing_pipeline_is_refused_it_and_exits():
    run_program(
        PRELUDE,
        """
        def child():
            global frame, tensor
            uses = [pipeline.pull, pipeline.wait, pipeline.end, pipeline.__enter__]
            uses.append(lambda: pipeline.get("last", "name"))
            if os.environ["GST_CUDAVISION_BACKEND"] == "cuda":
                uses += [lambda: host(frame), lambda: host(frame.planes[0])]
            else:
                assert host(frame).max() == 1
            assert frame.reports == {}
            for use in uses:
                with pytest.raises(PipelineError, match="forked.*spawn"):
                    use()
            del frame, tensor
            gc.collect()

        with Pipeline(f"{counter(-1)} ! cudaflip name=last") as pipeline:
            frame = pipeline.pull()
            tensor = host(frame)
            in_child(child)
            assert [host(pipeline.pull()).max() for _ in range(9)] == list(range(2, 11))
        """,
    )


@on_cpu
def test_a_child_may_start_a_pipeline_that_its_parent_only_made():
    run_program(
        PRELUDE,
        """
        def child():
            assert len(list(pipeline)) == 3

        pipeline = Pipeline(counter(3))
        in_child(child)
        """,
    )


@on_cpu
def test_a_child_is_told_if_gstreamer_was_loaded_first():
    run_program(
        'import ctypes; ctypes.CDLL("libgstreamer-1.0.so.0")',
        PRELUDE,
        """
        def child():
            with pytest.raises(PipelineError, match="import cudavision before.*spawn"):
                play()

        in_child(check_cpu)
        play()
        in_child(child)
        """,
    )


@on_gpu
def test_cuda_after_a_pipeline_and_a_fork_names_spawn():
    run_program(PRELUDE, "play(); in_child(check_refused)")


@on_gpu
def test_cuda_after_pytorch_and_a_fork_names_spawn():
    needs("torch")
    run_program(PRELUDE, "import torch; torch.ones(1, device='cuda'); in_child(check_refused)")


@on_gpu
def test_a_child_may_be_the_first_to_start_cuda():
    run_program(
        PRELUDE,
        """
        def child():
            assert play() == [1, 2, 3]

        in_child(child)
        """,
    )


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_data_loader(method):
    needs("torch")
    run_program(
        PRELUDE,
        f"""
        import torch.utils.data

        class Clips(torch.utils.data.Dataset):
            def __len__(self):
                return 4

            def __getitem__(self, index):
                if {method!r} == "fork":
                    os.environ["GST_CUDAVISION_BACKEND"] = "cpu"
                return play(counter(index + 1))[-1]

        if __name__ == "__main__":
            play()
            loader = torch.utils.data.DataLoader(
                Clips(), batch_size=None, num_workers=2, timeout=100,
                multiprocessing_context={method!r},
            )
            assert list(loader) == [1, 2, 3, 4]
        """,
    )
