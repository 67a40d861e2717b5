// libface_recognizer.so, which vic-engine loads when it needs it.
#include "coretech/work.h"

namespace Anki { namespace Vision {

class FaceRecognizer {
public:
    ANKI_NOINLINE void ExtractFeatures()
    {
        ANKI_WORK(15000);
    }

    ANKI_NOINLINE void MatchAgainstAlbum()
    {
        ANKI_WORK(5000);
    }
};

}} // namespace Anki::Vision

extern "C" ANKI_API ANKI_NOINLINE void RecognizeFaces()
{
    Anki::Vision::FaceRecognizer recognizer;
    recognizer.ExtractFeatures();
    recognizer.MatchAgainstAlbum();
    ANKI_WORK(500);
}
