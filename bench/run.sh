#!/usr/bin/env bash
# What `make bench` runs. docs/performance.md has the figures, and the benchmarks that take longer.
#
#   MODEL=SPEC      the model; by default, that of `caret edit`
#   PEER=PATH       ik_llama.cpp's llama-server, to time beside ours; MODEL must then be a GGUF file
#   HUMANEVALPACK=FOLDER   humanevalpack-{python,js,cpp}.jsonl; EVERY applies to these too
#   TREE=FOLDER     the workspace to take checkpoints of; by default this one
#   EDITEVAL=PATH   editeval.jsonl; EVERY=N takes every Nth of its cases
set -euo pipefail
root=$(dirname "$0")/..

"$root/scripts/build.sh" release caret kernels_bench run_jailed sandbox_bench shadow_bench \
  checkpoint_bench experts_bench
model=(${MODEL:+--model "$MODEL"})

echo "== kernels"
"$root/build/bin/kernels_bench"

echo "== a layer of experts"
"$root/build/bin/experts_bench"

echo "== the agent's loop"
python3 "$root/bench/agent_overhead.py"

echo "== sandbox"
"$root/build/bin/sandbox_bench"

echo "== shadows"
"$root/build/bin/shadow_bench" "$root" overlay

echo "== checkpoints"
"$root/build/bin/checkpoint_bench" "${TREE:-$root}"

echo "== jobs"
"$("$root/scripts/venv.sh" test)/python" "$root/bench/jobs.py"
python3 "$root/bench/fairness.py"

echo "== the VS Code extension"
python3 "$root/bench/vscode.py"
python3 "$root/bench/vscode_review.py"
python3 "$root/bench/vscode_agent.py"

echo "== engine"
python3 "$root/bench/engine.py" "${model[@]}" ${PEER:+--peer "$PEER"}

echo "== ten turns of the agent"
python3 "$root/bench/agent_conversation.py" "${model[@]}"

if [[ -n ${HUMANEVALPACK:-} ]]; then
  echo "== the agent repairs HumanEvalPack"
  python3 "$root/bench/agent_repair.py" "$HUMANEVALPACK" "${model[@]}" --every "${EVERY:-1}"
  echo "== review of HumanEvalPack"
  python3 "$root/bench/review.py" "$HUMANEVALPACK" "${model[@]}" --every "${EVERY:-1}"
else
  echo "== the agent and review were not run: set HUMANEVALPACK (from bigcode-project/octopack)"
fi

if [[ -z ${EDITEVAL:-} ]]; then
  echo "== EditEval was not run: set EDITEVAL to its editeval.jsonl (from qishenghu/InstructCoder)"
  exit
fi
editeval=(python3 "$root/bench/editeval.py" "$EDITEVAL" "${model[@]}" --every "${EVERY:-1}")
echo "== EditEval with drafts"
"${editeval[@]}"
echo "== EditEval without"
"${editeval[@]}" --no-draft
