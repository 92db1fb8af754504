// The nodes of a cluster.
import {byId, element, meter, setChildren, setText} from "./dom.js";
import {showCount, showCounted} from "./format.js";

function nodeRow({name, partitions, fetched}, allPartitions) {
  const cells = [name, meter(partitions / allPartitions, "queued"), showCount(partitions),
    showCount(fetched)];
  return element("tr", "", ...cells.map((cell) => element("td", "", cell)));
}

// `cluster` is missing on one machine.
export function showNodes(cluster) {
  byId("cluster").hidden = !cluster;
  if (!cluster) return;
  const {nodes, partitions, partitions_without_owner: free, unread_batches: unread} = cluster;
  setText("node-count", showCount(nodes.length));
  setText("cluster-note", [showCounted(partitions, "partition"),
    free > 0 && `${showCount(free)} without a node`,
    unread > 0 && `link batches in transit: ${showCount(unread)}`].filter(Boolean).join(" · "));
  setChildren(byId("nodes"), nodes.map((node) => nodeRow(node, partitions)));
}
