#pragma once

#include <vector>

// What slows a measurement from outside: a lowered clock, and other programs.
namespace rafter::cpu {

// The present clock of the calling thread's core, from a chain of dependent additions.
double measureClockHertz();

// How long our threads were ready to run but kept off their cores, as the scheduler counts it.
class ContentionMeter {
public:
    ContentionMeter(); // watches the threads that exist by now
    ContentionMeter(const ContentionMeter&) = delete;
    ContentionMeter& operator=(const ContentionMeter&) = delete;
    ~ContentionMeter();

    // The time lost since the last call by the thread that waited longest, since the others wait
    // for that one.
    double lostSeconds();

private:
    struct Thread {
        int descriptor = -1;
        double waitedSeconds = 0;
    };

    std::vector<Thread> m_threads;
};

} // namespace rafter::cpu
