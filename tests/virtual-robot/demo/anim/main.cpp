// vic-anim: the face, the sound and the microphones, every 33 ms.
#include "coretech/tickLoop.h"

namespace Anki { namespace Vector { namespace Anim {

class ProceduralFaceDrawer {
public:
    ANKI_NOINLINE void DrawFace()
    {
        DrawEye();
        DrawEye();
        ApplyScanlines();
        ANKI_WORK(40);
    }

private:
    ANKI_NOINLINE void DrawEye()
    {
        ANKI_WORK(200);
    }

    ANKI_INLINE void ApplyScanlines()
    {
        ANKI_WORK(120);
    }
};

class AnimationStreamer {
public:
    ANKI_NOINLINE void Update()
    {
        ANKI_CPU_TICK("AnimationStreamer", Util::GetBudget_ms(33), 0);
        _face.DrawFace();
        MixAudioFrame();
        ANKI_WORK(80);
    }

private:
    ANKI_NOINLINE void MixAudioFrame()
    {
        ANKI_WORK(160);
    }

    ProceduralFaceDrawer _face;
};

class MicDataProcessor {
public:
    ANKI_NOINLINE void ProcessRawAudio()
    {
        Beamform<4>();
        ANKI_WORK(100);
    }

private:
    template <int kMicrophones> ANKI_NOINLINE void Beamform()
    {
        ANKI_WORK(75 * kMicrophones);
    }
};

// A burst of work, which starves vic-engine's lights.
ANKI_NOINLINE static void SynthesizeSpeech()
{
    ANKI_WORK(170000);
}

}}} // namespace Anki::Vector::Anim

int main(int argc, char** argv)
{
    Anki::Util::InitProcess(argc, argv);
    Anki::Vector::Anim::MicDataProcessor microphones;
    Anki::Util::StartTickThread("MicDataProc", 80, [&] { microphones.ProcessRawAudio(); });
    Anki::Util::StartPacedThread("TextToSpeech", 3170, Anki::Vector::Anim::SynthesizeSpeech,
                                 Anki::Util::PinToFirstCore);
    Anki::Vector::Anim::AnimationStreamer streamer;
    Anki::Util::RunTickLoop(33, [&] { streamer.Update(); });
}
