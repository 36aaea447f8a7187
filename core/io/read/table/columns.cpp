#include "core/io/read/table/columns.h"

#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/workload/operation.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

namespace rafter {
namespace {

struct FieldSpellings {
    const char* field;
    ColumnType type;
    const char* spellings; // squashed; of two columns for one field, the earlier spelling wins
    double scale = 1;
};

const std::vector<FieldSpellings>& fieldSpellings() {
    using enum ColumnType;
    static const std::vector<FieldSpellings> fields = {
        {"workload", Text, "workload words"},
        {"op", Text, "op operation operator optype opname layertype"},
        {"type", Text, "type"},
        {"name", Text, "name layer layername label module modulename node description"},
        {"recipe", Text, "recipe"},
        {"dtype", Text, "dtype datatype precision"},
        {"count", Whole, "count calls occurrences multiplicity"},
        {"m", Whole, "m mdim dimm sizem msize gemmm"},
        {"n", Whole, "n ndim dimn sizen nsize gemmn"},
        {"k", Whole, "k kdim dimk sizek ksize gemmk"},
        {"mnk", Extents, "mnk mxnxk shapemnk shapemxnxk"},
        {"mkn", Extents, "mkn mxkxn shapemkn shapemxkxn"},
        {"tokens", Whole, "tokens numtokens seqlen sequencelength seq"},
        {"batch", Whole, "batch batchsize bs b batchcount batches mb minibatch"},
        {"cin", Whole,
         "cin inchannels inputchannels channelsin inch inc ic ci infeatures "
         "inputfeatures indim inputdim c channels"},
        {"cout", Whole,
         "cout outchannels outputchannels channelsout outch outc oc co kout filters "
         "numfilters outfeatures outputfeatures outdim outputdim"},
        {"dims", Whole, "dims spatialdims spatialdim"},
        {"size", Extents, "size inputsize insize input spatial"},
        {"square", Extents, "hw hxw imagesize resolution"},
        {"size_d", Whole, "d ind din inputd depth inputdepth"},
        {"size_h", Whole, "h inh hin ih inputh height inheight inputheight"},
        {"size_w", Whole, "w inw win iw inputw width inwidth inputwidth"},
        {"kernel", Extents, "kernelsize filtersize kernelshape kernel filter"},
        {"kernel_d", Whole, "kd kerneld filterd fild t"},
        {"kernel_h", Whole, "kh kernelh kernelheight filterh filterheight filh fh r y"},
        {"kernel_w", Whole, "kw kernelw kernelwidth filterw filterwidth filw fw s x"},
        {"stride", Extents, "stride strides"},
        {"stride_d", Whole, "strided sd"},
        {"stride_h", Whole, "strideh strideheight hstride sh u"},
        {"stride_w", Whole, "stridew stridewidth wstride sw v"},
        {"pad", Extents, "pad padding pads"},
        {"pad_d", Whole, "padd paddingd pd"},
        {"pad_h", Whole, "padh paddingh padheight hpad ph"},
        {"pad_w", Whole, "padw paddingw padwidth wpad pw"},
        {"dilation", Extents, "dilation dilations"},
        {"dilation_d", Whole, "dilationd"},
        {"dilation_h", Whole, "dilationh dilh"},
        {"dilation_w", Whole, "dilationw dilw"},
        {"output_pad", Extents, "outputpad outputpadding"},
        {"groups", Whole, "groups group g groupcount numgroups"},
        {"bias", Text, "bias hasbias usebias"},
        {"act", Text, "act activation"},
        {"pass", Text, "pass direction"},
        {"shape", Extents, "shape"},
        {"heads", Whole, "heads"},
        {"kv_heads", Whole, "kvheads"},
        {"head_dim", Whole, "headdim"},
        {"context", Whole, "context"},
        {"window", Whole, "window"},
        {"latent", Whole, "latent"},
        {"hidden", Whole, "hidden"},
        {"inter", Whole, "inter"},
        {"experts", Whole, "experts"},
        {"topk", Whole, "topk"},
        {"tp", Whole, "tp"},
        {"ep", Whole, "ep"},
        {"devices", Whole, "devices"},
        {"bins", Whole, "bins"},
        {"seed", Whole, "seed"},
        {"momentum", Real, "momentum"},
        {"flops", Real, "flops flop flopcount totalflops"},
        {"flops", Real, "mflop", 1e6},
        {"flops", Real, "gflop", 1e9},
        {"bytes", Real, "bytes drambytes totalbytes bytesmoved memorybytes"},
        {"bytes", Real, "mbytes megabytes bytesmb", 1e6},
        {"bytes", Real, "gbytes gigabytes bytesgb", 1e9},
        {"unit", Text, "unit units timeunit"},
        {"provider", Text, "provider backend library impl implementation"},
        {"kernel_name", Text, "kernelname algo algorithm"},
        {"device", Text, "device gpu gpuname devicename"},
        {"samples", Whole, "samples"},
        {"status", Text, "status"},
        {"quality", Text, "quality"},
    };
    return fields;
}

struct FieldMatch {
    std::string field;
    FieldColumn column;
    std::size_t rank = 0;
};

const std::map<std::string, FieldMatch>& matchesBySpelling() {
    static const auto matches = [] {
        std::map<std::string, FieldMatch> made;
        for (const FieldSpellings& field : fieldSpellings()) {
            for (const std::string_view spelling : splitText(field.spellings, ' '))
                made.emplace(spelling,
                             FieldMatch{field.field, {0, field.type, field.scale}, made.size()});
        }
        for (const WordInfo& word : vocabulary())
            made.emplace(squashed(word.key), FieldMatch{word.key, {}, made.size()});
        return made;
    }();
    return matches;
}

const FieldMatch* matchHeading(std::string_view heading) {
    const auto find = [](std::string_view text) -> const FieldMatch* {
        const auto found = matchesBySpelling().find(squashed(text));
        return found == matchesBySpelling().end() ? nullptr : &found->second;
    };
    if (containsText(heading, "/s") || containsText(heading, "="))
        return nullptr;
    if (const FieldMatch* match = find(heading))
        return match;
    // "M (tokens)" is m, but the remark in "bytes (KiB)" would change the value.
    const FieldMatch* match = find(heading.substr(0, heading.find_first_of("([")));
    return match && match->column.type != ColumnType::Real ? match : nullptr;
}

// Beside a product's sizes, a column such as `hidden` or `tp` is a remark, and reported as ignored.
bool isOnlyOfFusedOperations(const std::string& field) {
    bool isWord = false;
    for (const Operation op : allOperations()) {
        if (hasWord(op, field) && rulesOf(op).kind != OperationKind::Fused)
            return false;
        isWord = isWord || hasWord(op, field);
    }
    return isWord && field != "tokens";
}

// A plain time column stands alone. Otherwise each provider, recipe and pass has its own.
void chooseTimes(std::vector<TimeMatch> matches, Columns& columns) {
    std::ranges::stable_sort(matches, {}, &TimeMatch::statistic);
    // A rate depends on how its author counted FLOPs, so it is used only where there is no time.
    const auto isRate = [](const TimeMatch& match) {
        return match.column.flopsPerUnit.has_value();
    };
    while (!matches.empty() && !isRate(matches.front()) && isRate(matches.back())) {
        columns.unknown.push_back(matches.back().column.index);
        matches.pop_back();
    }
    const bool hasPlain = std::ranges::any_of(matches, [](const TimeMatch& match) {
        return match.column.isPlain() && !match.isBackward;
    });
    std::set<std::tuple<std::string, std::string, std::string>> taken;
    for (const TimeMatch& match : matches) {
        const TimeColumn& column = match.column;
        columns.hasBackwardTime |= match.isBackward;
        if (match.isBackward || (hasPlain && !column.isPlain()) ||
            !taken.emplace(column.provider, column.recipe, column.pass).second)
            columns.unknown.push_back(column.index);
        else
            columns.times.push_back(column);
    }
}

} // namespace

Columns matchColumns(const Cells& header) {
    constexpr std::size_t longestHeading = 100;
    Columns columns;
    std::map<std::string, std::size_t> ranks;
    std::vector<TimeMatch> times;
    const bool hasFusedRows = std::ranges::any_of(header, [](const std::string& heading) {
        return isListed(squashed(heading.substr(0, longestHeading)), "heads topk devices");
    });
    for (std::size_t index = 0; index < header.size(); ++index) {
        const std::string heading = header[index].substr(0, longestHeading);
        std::optional<TimeMatch> time = matchTimeHeading(heading);
        const FieldMatch* match = matchHeading(heading);
        if (match && !hasFusedRows && isOnlyOfFusedOperations(match->field))
            match = nullptr;
        // "S" alone is a filter's width, but "kernel (us)" is a time.
        if (time && (!match || (time->column.secondsPerUnit && containsAny(heading, {"(", "["}) &&
                                !containsAny(heading, {"(S)", "(s)"})))) {
            time->column.index = index;
            times.push_back(*time);
        } else if (match) {
            const auto [known, isNew] = ranks.emplace(match->field, match->rank);
            if (!isNew && known->second == match->rank)
                columns.repeated = heading;
            if (!isNew && known->second <= match->rank) {
                columns.unknown.push_back(index);
                continue;
            }
            if (!isNew)
                columns.unknown.push_back(columns.fields[match->field].index);
            known->second = match->rank;
            columns.fields[match->field] = {index, match->column.type, match->column.scale};
        } else if (!heading.empty()) {
            columns.unknown.push_back(index);
        }
    }
    chooseTimes(std::move(times), columns);
    std::ranges::sort(columns.unknown);
    return columns;
}

void takeUnknownAsTimes(const Cells& header, std::string_view unit, Columns& columns) {
    const std::string remark = unit == "tflops"   ? " (TFLOP/s)"
                               : unit == "gflops" ? " (GFLOP/s)"
                                                  : " (" + std::string(unit) + ")";
    std::vector<TimeMatch> times;
    for (const std::size_t index : std::exchange(columns.unknown, {})) {
        std::optional<TimeMatch> time = matchTimeHeading(header[index] + remark);
        if (!time || matchHeading(header[index]) || isDerivedHeading(header[index])) {
            columns.unknown.push_back(index);
            continue;
        }
        time->column.index = index;
        times.push_back(*time);
    }
    chooseTimes(std::move(times), columns);
}

bool isDerivedHeading(const std::string& heading) {
    const std::string name = squashed(heading);
    return name.ends_with("elems") || name.starts_with("unnamed") ||
           isListed(name, "id index output outh outw outd params weights intensity");
}

int headerScore(const Cells& cells) {
    const Columns columns = matchColumns(cells);
    const auto sizes = std::ranges::count_if(columns.fields, [](const auto& field) {
        return field.second.type != ColumnType::Text || field.first == "workload";
    });
    if (sizes == 0)
        return 0;
    // Sizes count most, so that "name, op, date" in a title never beats "m, n, k".
    return static_cast<int>(2 * sizes + columns.fields.size()) + (columns.times.empty() ? 0 : 1);
}

} // namespace rafter
