#pragma once

#include "core/io/read/tensor/mapped_file.h"
#include "core/io/read/tensor/npy.h"
#include "core/workload/words.h"

namespace rafter {

// The user's tensor files, except empty ones, checked against the observers that will read them.
class Batches {
public:
    // Throws InputError. Notes about the files are added to `notes`.
    Batches(const std::vector<std::filesystem::path>& files, const std::vector<Word>& words,
            std::vector<std::string>& notes);

    std::size_t size() const { return m_batches.size(); }

    // The observers that the words ask for, with the last batch's shape and type.
    const std::vector<ObserverSpec>& observers() const { return m_observers; }

    // Why the observer cannot carry its state through all batches, or nothing if it can.
    std::optional<std::string> whyUnsuited(const ObserverSpec& observer) const;

    // The observer with one batch's shape and type.
    ObserverSpec fitted(ObserverSpec observer, std::size_t batch) const;

    // The batch's elements, in the type that fitted() gives. They are valid until the next call,
    // since only one converted batch is kept.
    std::span<const std::byte> elements(std::size_t batch);

private:
    struct Batch {
        std::string name;
        NpyArray array;
        DataType type;
    };

    std::vector<MappedFile> m_files;
    std::vector<Batch> m_batches;
    std::vector<ObserverSpec> m_observers;
    bool m_axisCountsBack = false;
    std::size_t m_lastRank = 1;

    std::vector<std::byte> m_storage;
    std::optional<std::size_t> m_heldBatch;
    std::span<const std::byte> m_held;
};

} // namespace rafter
