// The camera's thread.
#include "coretech/tickLoop.h"
#include "engine/threads.h"

#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <thread>
#include <vector>

namespace Anki { namespace Vision {

struct PixelRGB {
    uint8_t r, g, b;
};

template <class Pixel> class ImageBase {
public:
    ANKI_NOINLINE void CopyFrom(const std::vector<Pixel>& frame)
    {
        _pixels = frame;
        ANKI_WORK(350);
    }

    ANKI_NOINLINE void Resize()
    {
        ANKI_WORK(350 * sizeof(Pixel));
    }

private:
    std::vector<Pixel> _pixels;
};

class MarkerDetector {
public:
    ANKI_NOINLINE void Detect(ImageBase<uint8_t>& image)
    {
        image.Resize();
        ExtractComponents();
        RefineCorners();
        ANKI_WORK(350);
    }

private:
    ANKI_NOINLINE void ExtractComponents()
    {
        ANKI_WORK(1400);
    }

    ANKI_INLINE void RefineCorners()
    {
        ANKI_WORK(700);
    }
};

class FaceTracker {
public:
    ANKI_NOINLINE void Update(ImageBase<PixelRGB>& image)
    {
        image.Resize();
        DetectFaces();
        const auto now = std::chrono::steady_clock::now();
        if (now >= _nextRecognition) {
            _nextRecognition = now + std::chrono::seconds(2);
            std::thread(RunRecognizer).detach();
        }
        ANKI_WORK(210);
    }

private:
    ANKI_NOINLINE void DetectFaces()
    {
        ANKI_WORK(1260);
    }

    // Over and over, so that every recording sees a thread start and a library load.
    static void RunRecognizer()
    {
        Util::SetThreadName("FaceRecognizer");
        void* library = dlopen("libface_recognizer.so", RTLD_NOW);
        if (!library) {
            std::fprintf(stderr, "%s\n", dlerror());
            std::abort();
        }
        reinterpret_cast<void (*)()>(dlsym(library, "RecognizeFaces"))();
        dlclose(library);
    }

    std::chrono::steady_clock::time_point _nextRecognition;
};

}} // namespace Anki::Vision

namespace Anki { namespace Vector {

class VisionSystem {
public:
    ANKI_NOINLINE void Update()
    {
        ANKI_CPU_TICK("VisionSystem", 100, 0);
        _color.CopyFrom(_cameraFrame);
        _markers.Detect(_gray);
        _faces.Update(_color);
        DetectMotion();
        ANKI_WORK(280);
    }

private:
    ANKI_NOINLINE void DetectMotion()
    {
        ANKI_WORK(840);
    }

    std::vector<Vision::PixelRGB> _cameraFrame = std::vector<Vision::PixelRGB>(160 * 90);
    Vision::ImageBase<Vision::PixelRGB> _color;
    Vision::ImageBase<uint8_t> _gray;
    Vision::MarkerDetector _markers;
    Vision::FaceTracker _faces;
};

void StartVisionThread()
{
    Util::StartTickThread("VisionSystem", 100,
                          [vision = VisionSystem()]() mutable { vision.Update(); });
}

}} // namespace Anki::Vector
