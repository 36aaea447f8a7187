#include "tests/fuzz/fuzz_targets.h"

#include "core/base/files.h"
#include "core/device/bound.h"
#include "core/io/read/formats.h"
#include "core/io/read/hugging_face/served_config.h"
#include "core/io/read/measurement_readers.h"
#include "core/io/read/shape_readers.h"
#include "core/io/read/tensor/npy.h"
#include "core/io/read/tensor/safetensors.h"
#include "core/io/read/text/text_input.h"
#include "core/protocol/messages.h"
#include "core/serving/serving.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>

namespace rafter::test {
namespace {

const Catalogue& builtInCatalogue() {
    static const Catalogue catalogue = Catalogue::builtIn();
    return catalogue;
}

// Whatever a reader lets through must survive being stored as words, and have a finite cost.
void checkWorkload(const Workload& workload) {
    if (parseWorkload(toWords(workload)) != workload)
        throw std::logic_error("does not parse back: " + toWords(workload));
    const std::vector<Stage> stages = expandStages(resolved(workload, recipeNamed("bf16")));
    if (!std::isfinite(totalFlops(stages) + totalBytes(stages)) || totalBytes(stages) <= 0)
        throw std::logic_error("has no sensible cost: " + toWords(workload));
}

void checkWorkloads(const std::vector<Workload>& workloads) {
    constexpr std::size_t mostChecked = 8;
    std::for_each_n(workloads.begin(), std::min(workloads.size(), mostChecked), checkWorkload);
}

// A legal sweep of a million workloads is slow under sanitizers, and shows nothing new.
void refuseLargeSweeps(const std::string& input) {
    const std::size_t range = input.find("..");
    if (range != std::string::npos && (input.find("..", range + 2) != std::string::npos ||
                                       input.find('+', range) < input.size() - 12))
        throw InputError("too slow to fuzz");
}

void checkMeasurements(const Measurements& measurements) {
    for (const StepAccount& step : measurements.steps)
        describeStep(step);
    for (const Run& run : measurements.runs) {
        for (const auto& result : run.results) {
            validate(result->workload);
            const double seconds = result->timing ? result->timing->medianSeconds : 1;
            if (!std::isfinite(seconds) || seconds <= 0)
                throw std::logic_error("has no sensible time: " + toWords(result->workload));
        }
    }
}

template <Measurements (*read)(const ImportJob&)>
void parseMeasurements(const std::string& input) {
    checkMeasurements(read({Source::pasted(input), builtInCatalogue(), {}, {}}));
}

// Through recognition, which is a parser of its own.
void parseAnyTable(const std::string& input) {
    refuseLargeSweeps(input);
    const Source source = Source::pasted(input);
    if (recognize(source).role == FileRole::Measurements)
        checkMeasurements(readMeasurements(source, builtInCatalogue()));
    else
        checkWorkloads(readShapes(source).workloads);
}

void parseRates(const std::string& input) {
    checkMeasurements(
        readMeasurements(Source::pasted(input), builtInCatalogue(), {.timeUnit = "tflops"}));
}

void parseBenchmark(const std::string& input) {
    checkWorkloads(readBenchmarkShapes({Source::pasted(input), {}, {}}).workloads);
    parseMeasurements<readBenchmarkTimes>(input);
}

// For the readers that take only a path.
class ScratchFile {
public:
    ScratchFile(const std::string& name, const std::string& contents)
        : m_path(std::filesystem::temp_directory_path() /
                 ("rafter-fuzz-" + std::to_string(getpid())) / name) {
        create_directories(m_path.parent_path());
        std::ofstream(m_path, std::ios::binary) << contents;
    }
    ScratchFile(const ScratchFile&) = delete;
    ScratchFile& operator=(const ScratchFile&) = delete;
    ~ScratchFile() {
        std::error_code ignored;
        remove_all(m_path.parent_path(), ignored);
    }

    const std::filesystem::path& path() const { return m_path; }

private:
    std::filesystem::path m_path;
};

void parseSafetensors(const std::string& input) {
    const ScratchFile file("model.safetensors", input);
    for (const StoredTensor& tensor :
         findTensors(listTensors(file.path().parent_path()), {"weight", "*.b"}))
        readTensorRows(tensor, tensor.rows() / 2, tensor.rows() - tensor.rows() / 2);
}

void parseDeviceFile(const std::string& input) {
    Catalogue catalogue = builtInCatalogue();
    catalogue.addJson(input, "device.json");
}

void parseNpyFile(const std::string& input) {
    std::vector<std::byte> storage;
    elementsAs(parseNpy(input, "input"), DataType::Fp32, storage);
}

void parseWordLine(const std::string& input) {
    refuseLargeSweeps(input);
    checkWorkloads(parseWorkloads(input));
}

void parseMiopen(const std::string& input) {
    checkWorkloads(expandRows(readMiopenLines(decodeText(input), "input").rows, {}));
}

void parseConfig(const std::string& input) {
    const ShapeList shapes =
        readModelConfig({Source::pasted(input), {{"tp", "2"}, {"context", "64"}}, {}});
    checkWorkloads(shapes.workloads);
    static const Device gpu = Catalogue::builtIn().get("h100-sxm");
    if (!shapes.decoderConfig.empty() && ServedConfig::isModelled(input, "input"))
        estimateServing({"input", input, {{"tp", "2"}}}, {gpu}, {});
}

void parseOnnx(const std::string& input) {
    std::vector<Word> words = splitWords("batch=2 tokens=3 context=5 encoder_tokens=7").words;
    for (;;) {
        try {
            return checkWorkloads(readOnnx({Source::pasted(input), words, {}}).workloads);
        } catch (const WordError& error) { // the model has no such dimension
            if (std::erase_if(words, [&](const Word& word) { return word.key == error.key(); }) ==
                0)
                throw;
        }
    }
}

void parseCapture(const std::string& input) {
    refuseLargeSweeps(input);
    const ShapeList shapes = readCapture({Source::pasted(input), {{"recipe", "fp8-block"}}, {}});
    checkWorkloads(shapes.workloads);
    if (const auto& sqnrDb = shapes.layers.front()->captured->sqnrDb)
        sqnrDb(shapes.workloads.front());
}

void parseRequest(const std::string& input) {
    decodeRequest(encode(decodeRequest(input)));
}

} // namespace

bool FuzzTarget::accepts(const std::string& input) const {
    try {
        parse(input);
        return true;
    } catch (const InputError&) {
        return false;
    }
}

const std::vector<FuzzTarget>& fuzzTargets() {
    static const std::vector<FuzzTarget> targets = {
        {"words", "import/words", parseWordLine},
        {"table", "import/table", parseAnyTable},
        {"rates", "import/rates", parseRates},
        {"miopen", "import/miopen", parseMiopen},
        {"config", "import/config", parseConfig},
        {"onnx", "import/onnx", parseOnnx},
        {"safetensors", "import/safetensors", parseSafetensors},
        {"capture", "import/capture", parseCapture},
        {"trace", "import/trace", parseMeasurements<readTorchTrace>},
        {"graphs", "import/graphs", parseMeasurements<readTorchTrace>},
        {"benchmark", "import/benchmark", parseBenchmark},
        {"nsight", "import/nsight", parseMeasurements<readNsightCsv>},
        {"results", "import/results", parseMeasurements<readSavedResults>},
        {"worker", "import/worker", parseMeasurements<readWorkerLines>},
        {"request", "import/request", parseRequest},
        {"device", "import/device", parseDeviceFile},
        {"npy", "npy", parseNpyFile},
    };
    return targets;
}

} // namespace rafter::test
