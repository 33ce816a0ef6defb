import { Graph, layout } from '@dagrejs/dagre';
import { Bot, Boxes, Ellipsis, FileText, Folder, Globe, Workflow } from 'lucide-react';
import { Link } from 'wouter';
import { useIsNarrowViewport } from '../controls/hooks.ts';
import { ScrollArea } from '../controls/page.tsx';
import type { GrantTreeNode } from './grant-tree.ts';

const NODE_HEIGHT = 30;
const WIDE_DIMENSIONS = { agent: 112, group: 146, skill: 214, gap: 40 };
const NARROW_DIMENSIONS = { agent: 30, group: 104, skill: 146, gap: 20 };
const NODE_ICONS = {
  agent: Bot,
  step: Workflow,
  bundle: Boxes,
  folder: Folder,
  globals: Globe,
  skill: FileText,
  more: Ellipsis,
};

interface LayoutBox {
  id: string;
  node: GrantTreeNode;
  parent?: LayoutBox;
  width: number;
  height: number;
  /** The center of the box, set by dagre's `layout`. */
  x: number;
  y: number;
}

function isLeaf({ kind }: GrantTreeNode): boolean {
  return kind === 'skill' || kind === 'more';
}

/** Every edge on the path to a matched skill has the state `matched`. */
function getEdgeState({ state, children }: GrantTreeNode): GrantTreeNode['state'] {
  return children.some((child) => getEdgeState(child) === 'matched') ? 'matched' : state;
}

function computeTreeDepth({ children }: GrantTreeNode): number {
  return Math.max(0, ...children.map((child) => 1 + computeTreeDepth(child)));
}

/** Lays out the tree from left to right, with all skills in the last column and in tree order. */
function computeLayout(
  root: GrantTreeNode,
  dimensions: typeof WIDE_DIMENSIONS,
): { boxes: LayoutBox[]; width: number; height: number } {
  const graph = new Graph().setGraph({
    rankdir: 'LR',
    nodesep: 8,
    edgesep: 8,
    ranksep: dimensions.gap,
  });
  const boxes: LayoutBox[] = [];
  const treeDepth = computeTreeDepth(root);
  function addSubtree(node: GrantTreeNode, depth: number, parent?: LayoutBox): void {
    const width = dimensions[isLeaf(node) ? 'skill' : parent ? 'group' : 'agent'];
    const box: LayoutBox = {
      id: `n${boxes.length}`,
      node,
      parent,
      width,
      height: NODE_HEIGHT,
      x: 0,
      y: 0,
    };
    boxes.push(box);
    graph.setNode(box.id, box);
    if (parent)
      graph.setEdge(parent.id, box.id, { minlen: isLeaf(node) ? treeDepth - depth + 1 : 1 });
    for (const child of node.children) addSubtree(child, depth + 1, box);
  }
  addSubtree(root, 0);
  layout(graph, { disableOptimalOrderHeuristic: true });
  return {
    boxes,
    width: Math.max(...boxes.map((box) => box.x + box.width / 2)),
    height: Math.max(...boxes.map((box) => box.y + NODE_HEIGHT / 2)),
  };
}

/** The edge curves within the `gap` after `parent`, so that it crosses no other box. */
function buildEdgePath(parent: LayoutBox, child: LayoutBox, gap: number): string {
  const [startX, endX] = [parent.x + parent.width / 2, child.x - child.width / 2];
  return `M${startX},${parent.y} C${startX + gap / 2},${parent.y} ${startX + gap / 2},${child.y} ${startX + gap},${child.y} H${endX}`;
}

export function GrantGraph({ root }: { root: GrantTreeNode }) {
  const dimensions = useIsNarrowViewport() ? NARROW_DIMENSIONS : WIDE_DIMENSIONS;
  const { boxes, width, height } = computeLayout(root, dimensions);
  return (
    <figure aria-label="Grant graph">
      <ScrollArea className="card grant-graph">
        <div style={{ width, height }}>
          <svg width={width} height={height} aria-hidden>
            {boxes.map(
              (box) =>
                box.parent && (
                  <path
                    key={box.id}
                    d={buildEdgePath(box.parent, box, dimensions.gap)}
                    data-state={getEdgeState(box.node)}
                  />
                ),
            )}
          </svg>
          {boxes.map((box) => (
            <GraphNode key={box.id} {...box} />
          ))}
        </div>
      </ScrollArea>
    </figure>
  );
}

function GraphNode({ node: { kind, label, note, href, state }, x, y, width, height }: LayoutBox) {
  const Icon = NODE_ICONS[kind];
  const props = {
    className: 'grant-graph-node row',
    title: label,
    'data-kind': kind,
    'data-state': state,
    style: { left: x - width / 2, top: y - height / 2, width, height },
    children: (
      <>
        <Icon />
        <span className="grow truncate">{label}</span>
        {note && <span className="muted small nowrap wide-only">{note}</span>}
      </>
    ),
  };
  return href ? <Link href={href} {...props} /> : <span {...props} />;
}
