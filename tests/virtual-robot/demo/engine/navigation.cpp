// Where things are, and how to drive between them.
#include "coretech/tickLoop.h"
#include "engine/components.h"

#include <thread>

namespace Anki { namespace Vector {

class BlockWorld : public IRobotComponent {
public:
    ANKI_NOINLINE void UpdateDependent(const Pose3d& robotPose) override
    {
        for (Pose3d& cube : _cubes) cube = cube.GetWithRespectTo(robotPose);
        ANKI_WORK(250);
    }

private:
    Pose3d _cubes[3];
};

class QuadTree {
public:
    ANKI_NOINLINE void Insert(int levelsBelow)
    {
        if (levelsBelow > 0)
            Insert(levelsBelow - 1);
        ANKI_WORK(155);
    }

    // Takes the engine's whole budget, so the tick that calls it is late, even on a host that has
    // become faster since the work was calibrated.
    ANKI_NOINLINE void Rebalance()
    {
        const auto budget = std::chrono::milliseconds(Util::GetBudget_ms(60));
        const auto done = std::chrono::steady_clock::now() + budget;
        ANKI_WORK(60000);
        std::this_thread::sleep_until(done);
    }
};

class MapComponent : public IRobotComponent {
public:
    ANKI_NOINLINE void UpdateDependent(const Pose3d&) override
    {
        ANKI_CPU_PROFILE("MapComponent");
        VP_COUNTER("Unbalanced insertions", _insertions % 50);
        _tree.Insert(4);
        if (++_insertions % 50 == 0)
            _tree.Rebalance();
        ANKI_WORK(100);
    }

private:
    QuadTree _tree;
    unsigned _insertions = 0;
};

class LatticeEnvironment {
public:
    ANKI_NOINLINE bool IsInCollision() const
    {
        const uint32_t cells = Util::StepsFor(750);
        uint32_t overlap = cells;
        for (uint32_t left = cells; left > 0; --left) ANKI_STEP(overlap); // the hottest line
        return overlap == 1;
    }

    ANKI_INLINE void EstimateCostToGoal() const
    {
        ANKI_WORK(100);
    }
};

template <class Environment> class AStar {
public:
    ANKI_NOINLINE void ExpandNode(const Environment& environment)
    {
        _blocked += environment.IsInCollision();
        environment.EstimateCostToGoal();
        ANKI_WORK(80);
    }

private:
    unsigned _blocked = 0;
};

class XYPlanner {
public:
    ANKI_NOINLINE void ComputePath()
    {
        for (int node = 0; node < 5; ++node) _search.ExpandNode(_environment);
        ANKI_WORK(300);
    }

private:
    LatticeEnvironment _environment;
    AStar<LatticeEnvironment> _search;
};

class PathComponent : public IRobotComponent {
public:
    ANKI_NOINLINE void UpdateDependent(const Pose3d&) override
    {
        ANKI_CPU_PROFILE("PathComponent");
        _planner.ComputePath();
        ANKI_WORK(100);
    }

private:
    XYPlanner _planner;
};

std::unique_ptr<IRobotComponent> CreateBlockWorld()
{
    return std::make_unique<BlockWorld>();
}

std::unique_ptr<IRobotComponent> CreateMapComponent()
{
    return std::make_unique<MapComponent>();
}

std::unique_ptr<IRobotComponent> CreatePathComponent()
{
    return std::make_unique<PathComponent>();
}

}} // namespace Anki::Vector
