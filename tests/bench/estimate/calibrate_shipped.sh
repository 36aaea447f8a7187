#!/usr/bin/env bash
# Makes the GPU calibrations in resources/calibrations again, and prints their cross-validated errors.
# usage: RAFTER_PUBLIC_DATA=DIR calibrate_shipped.sh [RAFTER [OUTPUT_DIR]]
# docs/accuracy.md says where the tables in DIR/latency come from.
set -euo pipefail

root=$(cd "$(dirname "$0")/../../.." && pwd)
rafter=${1:-$root/build/bin/rafter}
output=${2:-$root/resources/calibrations}
tables=${RAFTER_PUBLIC_DATA:?name the folder that holds latency/}/latency
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export XDG_DATA_HOME=$scratch/home # the user's own devices and roofs must not count

# fit DEVICE TABLE LIBRARY SOURCE [WORDS]
fit() {
    echo "$1, $2"
    "$rafter" calibrate "$tables/$2.csv" "${@:5}" --device "$1" --library "$3" --source "$4" \
        -o "$scratch/$1.json" 2>"$scratch/log" || { cat "$scratch/log" >&2 && exit 1; }
    echo
}

aic="aiconfigurator's tables, CUDA graphs"
fit h100-sxm gemm_aic_h100_sxm "SGLang 0.5.14" "$aic"
fit h200-sxm gemm_aic_h200_sxm "SGLang 0.5.14" "$aic"
fit b200 gemm_aic_b200_sxm "SGLang 0.5.14" "$aic"
fit gb200 gemm_aic_gb200 "SGLang 0.5.14" "$aic"
fit a100-sxm-80gb gemm_aic_a100_sxm "TensorRT-LLM 1.0.0" "$aic"
fit l40s gemm_aic_l40s "SGLang 0.5.14" "$aic"
fit b300 gemm_aic_b300_sxm "TensorRT-LLM 1.3.0rc20" "$aic"
fit rtx-pro-6000-server gemm_aic_rtx_pro_6000_server "SGLang 0.5.14" "$aic"
# The casts were timed on one warm tensor, so those of the L40S mostly show its 96 MiB cache.
for device in h100-sxm h200-sxm b200; do
    fit "$device" quantize_aic "vLLM 0.24.0" "$aic"
done

neusight="NeuSight's tables, eager calls"
for device in h100-sxm a100-pcie-40gb a100-pcie-80gb l4; do
    fit "$device" gemm_neusight "PyTorch 2.1.0, CUDA 12.1" "$neusight"
done
fit a100-pcie-80gb conv_neusight "PyTorch 2.1.0, cuDNN 8.9.2" "$neusight" layout=nchw

deepbench="DeepBench's tables, back-to-back calls"
for device in v100-sxm2 t4; do
    fit "$device" gemm_deepbench "cuBLAS, CUDA 10.1" "$deepbench"
    fit "$device" conv_deepbench "cuDNN 7.6.2" "$deepbench"
done

mkdir -p "$output"
cp "$scratch"/*.json "$output"
