#pragma once

// What slows a measurement from outside: a lowered clock, and other programs.
namespace rafter::cpu {

// The present clock of the calling thread's core, from a chain of dependent additions.
double measureClockHertz();

class ContentionMeter {
public:
    ContentionMeter();

    // The part of the time since construction that our threads were ready but kept off their cores.
    double share() const;

private:
    double m_startSeconds;
    double m_waitedSeconds;
};

} // namespace rafter::cpu
