#include "core/observe/batches.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/workload/geometry.h"

#include <fmt/format.h>

#include <algorithm>

namespace rafter {
namespace {

std::vector<ObserverSpec> observersOf(std::vector<Word> words, std::size_t rank) {
    if (findWord(words, "shape"))
        throw WordError("shape", "The files give the shape: leave out shape=.");
    for (const char* key : {"dtype", "axis"}) {
        if (const Word* word = findWord(words, key); word && expandValues(*word).size() > 1)
            throw WordError(key, fmt::format("Give one {} at a time for files.", key));
    }
    words.push_back({"shape", joinText(std::vector<std::string>(rank, "1"), "x")});
    std::vector<ObserverSpec> observers;
    for (const Workload& workload : expandWords({Operation::Observer, words}))
        observers.push_back(workload.observer());
    return observers;
}

} // namespace

Batches::Batches(const std::vector<std::filesystem::path>& files, const std::vector<Word>& words,
                 std::vector<std::string>& notes) {
    if (files.empty())
        throw InputError("Name at least one .npy file.");
    m_files.reserve(files.size()); // the arrays refer to them
    for (const std::filesystem::path& path : files) {
        const std::string name = path.string();
        const NpyArray array = parseNpy(m_files.emplace_back(path).contents(), name);
        if (array.trailingBytes > 0)
            notes.push_back(fmt::format("{}: only its first array is read; {} follow it.", name,
                                        formatBytes(static_cast<double>(array.trailingBytes))));
        if (array.elements() > 0 || m_batches.empty())
            m_lastRank = array.shape.size();
        if (array.elements() == 0)
            notes.push_back(fmt::format("{} holds no values, and changes nothing.", name));
        else
            m_batches.push_back({name, array, array.type});
    }

    m_observers = observersOf(words, m_lastRank);
    const Word* axis = findWord(words, "axis");
    m_axisCountsBack = axis != nullptr && axis->value.starts_with('-');
    const bool hasDoubles = std::ranges::count(m_batches, DataType::Fp64, &Batch::type) > 0;
    for (Batch& batch : m_batches) {
        if (batch.type == DataType::Fp64 || findWord(words, "dtype"))
            batch.type = m_observers.front().type;
    }
    if (hasDoubles)
        notes.push_back(fmt::format("float64 values are rounded to {} before they are observed.",
                                    nameOf(m_observers.front().type)));
    for (ObserverSpec& observer : m_observers) {
        if (const auto reason = whyUnsuited(observer))
            throw WordError("axis", *reason);
        if (!m_batches.empty())
            observer = fitted(observer, size() - 1);
    }
}

std::optional<std::string> Batches::whyUnsuited(const ObserverSpec& observer) const {
    for (std::size_t batch = 0; observer.isPerChannel() && batch < size(); ++batch) {
        const std::string& name = m_batches[batch].name;
        const ObserverSpec own = fitted(observer, batch);
        if (own.axis < 0 || own.axis >= std::ssize(own.shape))
            return fmt::format("{} has too few dimensions for this axis.", name);
        if (const auto first = channelCount(fitted(observer, 0)); channelCount(own) != first)
            return fmt::format("{} has {} channels on axis {}, but {} has {}.", name,
                               channelCount(own), own.axis, m_batches[0].name, first);
    }
    return std::nullopt;
}

ObserverSpec Batches::fitted(ObserverSpec observer, std::size_t batch) const {
    observer.shape = m_batches[batch].array.shape;
    observer.type = m_batches[batch].type;
    if (m_axisCountsBack)
        observer.axis += std::ssize(observer.shape) - static_cast<std::int64_t>(m_lastRank);
    if (!observer.isPerChannel() && batch + 1 < size())
        observer.axis = 0; // unused, but it must lie within the shape
    return observer;
}

std::span<const std::byte> Batches::elements(std::size_t batch) {
    if (m_heldBatch != batch) {
        m_held = elementsAs(m_batches[batch].array, m_batches[batch].type, m_storage);
        m_heldBatch = batch;
    }
    return m_held;
}

} // namespace rafter
