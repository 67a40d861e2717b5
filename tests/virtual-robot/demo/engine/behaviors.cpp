// What the robot feels like doing.
#include "engine/components.h"

#include <cmath>
#include <cstdio>

namespace Anki { namespace Vector {

class MoodManager {
public:
    ANKI_NOINLINE void Update()
    {
        for (double& emotion : _emotions) emotion = std::exp(-emotion - 0.06);
        std::snprintf(_summary, sizeof _summary, "happy %.3f, confident %.3f", _emotions[0],
                      _emotions[1]);
        ANKI_WORK(200);
    }

private:
    double _emotions[8] = {};
    char _summary[64] = {};
};

class BehaviorExploring {
public:
    ANKI_NOINLINE void BehaviorUpdate()
    {
        SampleVisitLocations();
        RememberVisit();
        ANKI_WORK(150);
    }

private:
    ANKI_NOINLINE void SampleVisitLocations()
    {
        ANKI_WORK(350);
    }

    struct Visit {
        float obstacleDistances[90];
    };

    // Only the latest is ever looked at, and the one before it is never deleted.
    ANKI_NOINLINE void RememberVisit()
    {
        _lastVisit = new Visit(); // the leak
    }

    Visit* volatile _lastVisit = nullptr;
};

class BehaviorReactToSound {
public:
    ANKI_NOINLINE void WantsToBeActivated() const
    {
        ANKI_WORK(250);
    }
};

class BehaviorSystemManager {
public:
    ANKI_NOINLINE void Update()
    {
        _reaction.WantsToBeActivated();
        _active.BehaviorUpdate();
        ANKI_WORK(125);
    }

private:
    BehaviorReactToSound _reaction;
    BehaviorExploring _active;
};

class AIComponent : public IRobotComponent {
public:
    ANKI_NOINLINE void UpdateDependent(const Pose3d&) override
    {
        _mood.Update();
        _behaviors.Update();
        ANKI_WORK(75);
    }

private:
    MoodManager _mood;
    BehaviorSystemManager _behaviors;
};

std::unique_ptr<IRobotComponent> CreateAIComponent()
{
    return std::make_unique<AIComponent>();
}

}} // namespace Anki::Vector
