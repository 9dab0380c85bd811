#!/usr/bin/env bash
# Starts this node's share of a run. Run it on every node of the hostfile; DATA and RUN must be on storage that all share.
#
#   launch/multinode.sh HOSTFILE NODE_RANK DATA --out RUN [train options]
#
# NODE_RANK counts the hostfile's nodes from 0. The ranks meet at MASTER_ADDR (the first node) and MASTER_PORT (29500).
set -euo pipefail
hostfile=${1:?give the hostfile} node_rank=${2:?give the rank of this node}
shift 2

# DeepSpeed takes only plain lines in small letters, so byte order marks, UTF-16's zeros and CRs are dropped.
nodes=$(LC_ALL=C tr -d '\000\r\200-\377' <"$hostfile" | file=$hostfile rank=$node_rank awk '
    function refuse(cause) { print "Error: " ENVIRON["file"] cause >"/dev/stderr"; refused = 1; exit 2 }
    { $0 = tolower($0); sub(/#.*/, ""); gsub(/[ \t]*=[ \t]*/, "=") }
    !NF { next }
    $2 !~ /^slots=[1-9][0-9]*$/ { refuse(":" NR ": write each node as NAME slots=GPUS.") }
    seen[$1]++ { refuse(":" NR ": " $1 " is listed twice. Leave one out.") }
    { print $1, $2; count++ }
    END {
        if (!refused && (ENVIRON["rank"] !~ /^[0-9]+$/ || ENVIRON["rank"] + 0 >= count))
            refuse(" has no node of rank " ENVIRON["rank"] ". NODE_RANK counts its nodes from 0.")
    }')
first_node=${nodes%% *}
# DeepSpeed wants a regular file. This one has no name, so it goes when the run does.
plain=$(mktemp)
echo "$nodes" >"$plain"
exec 3<"$plain"
rm "$plain"

exec deepspeed --quiet --hostfile /dev/fd/3 --no_ssh --node_rank "$node_rank" \
    --master_addr "${MASTER_ADDR:-$first_node}" --master_port "${MASTER_PORT:-29500}" \
    --module docmt train "$@"
