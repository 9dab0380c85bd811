#!/usr/bin/env bash
# Starts this node's share of a run. Run it on every node of the hostfile; DATA and RUN must be on storage that all share.
#
#   launch/multinode.sh HOSTFILE NODE_RANK DATA --out RUN [train options]
#
# NODE_RANK counts the hostfile's nodes from 0. The ranks meet at MASTER_ADDR (the first node) and MASTER_PORT (29500).
set -euo pipefail
hostfile=${1:?give the hostfile} node_rank=${2:?give the rank of this node}
shift 2
first_node=$(awk '$1 !~ /^#/ && NF { print $1; exit }' "$hostfile")

exec deepspeed --quiet --hostfile "$hostfile" --no_ssh --node_rank "$node_rank" \
    --master_addr "${MASTER_ADDR:-$first_node}" --master_port "${MASTER_PORT:-29500}" \
    --module docmt train "$@"
