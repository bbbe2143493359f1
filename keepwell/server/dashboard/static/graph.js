// Draws the page's table of relations. Names only ever become text nodes.
"use strict";
{
  const CROWDED = 30;
  const LONGEST_NAME = 28;
  const DRAG_FROM = 4;
  const LEGIBLE = 0.7;
  const LINK = 125;
  const GOLDEN_ANGLE = 2.4;

  const figure = document.getElementById("graph");
  if (figure) draw(figure);

  function element(parent, name, attributes = {}, text = "") {
    const made = document.createElementNS("http://www.w3.org/2000/svg", name);
    made.textContent = text;
    parent.append(set(made, attributes));
    return made;
  }

  function set(target, attributes) {
    for (const [name, value] of Object.entries(attributes)) target.setAttribute(name, value);
    return target;
  }

  function clipped(text) {
    const letters = [...text];
    return letters.length > LONGEST_NAME ? `${letters.slice(0, LONGEST_NAME).join("")}…` : text;
  }

  function read() {
    const nodes = new Map();
    for (const link of document.querySelectorAll("#entities a")) {
      const name = link.textContent;
      nodes.set(name, { name, href: link.href, type: link.dataset.type, radius: 7 });
    }
    // Relations between the same two share a line.
    const edges = new Map();
    for (const row of document.querySelectorAll("#relations tbody tr")) {
      const [subject, predicate, object] = [...row.cells].map((cell) => cell.textContent);
      const key = JSON.stringify([subject, object]);
      const ends = { source: nodes.get(subject), target: nodes.get(object) };
      if (!edges.has(key)) edges.set(key, { ...ends, labels: new Set() });
      edges.get(key).labels.add(predicate);
      for (const end of Object.values(ends)) end.radius = Math.min(end.radius + 1, 16);
    }
    foldRoles(nodes, edges);
    return { nodes: [...nodes.values()], edges: [...edges.values()] };
  }

  // "Sara is your sister" is drawn as a line from you to Sara, not as a node for the role.
  function foldRoles(nodes, edges) {
    const you = nodes.get("You");
    for (const role of you ? nodes.values() : []) {
      if (!role.name.startsWith("Your ")) continue;
      const own = [...edges.values()].filter((edge) => [edge.source, edge.target].includes(role));
      const names = (edge) => edge.target === role && [...edge.labels].join() === "is";
      if (!own.length || !own.every(names)) continue;
      const labels = new Set([role.name.slice("Your ".length)]);
      for (const edge of own) Object.assign(edge, { source: you, target: edge.source, labels });
      nodes.delete(role.name);
    }
  }

  // Forces can't undo a tangle, so each island starts as a tree that fans out from its hub.
  function untangle(nodes, edges) {
    const neighbours = new Map(nodes.map((node) => [node, []]));
    for (const { source, target } of edges) {
      neighbours.get(source).push(target);
      neighbours.get(target).push(source);
    }
    const seen = new Set();
    const unseen = (node) => !seen.has(node) && seen.add(node);
    const fan = (node, x, y, direction, spread) => {
      Object.assign(node, { x, y });
      const children = neighbours.get(node).filter(unseen);
      children.sort((a, b) => neighbours.get(a).length - neighbours.get(b).length);
      children.forEach((child, n) => {
        const angle = direction + spread * ((n + 0.5) / children.length - 0.5);
        fan(child, x + LINK * Math.cos(angle), y + LINK * Math.sin(angle), angle, Math.PI / 2);
      });
    };
    const hubs = [...nodes].sort((a, b) => neighbours.get(b).length - neighbours.get(a).length);
    let islands = 0;
    for (const hub of hubs) {
      const [distance, angle] = [LINK * Math.sqrt(2 * seen.size), GOLDEN_ANGLE * islands];
      if (!unseen(hub)) continue;
      fan(hub, distance * Math.cos(angle), distance * Math.sin(angle), 0, 2 * Math.PI);
      islands += 1;
    }
  }

  function draw(figure) {
    const { nodes, edges } = read();
    const svg = figure.querySelector("svg");
    figure.hidden = false;
    figure.classList.toggle("crowded", edges.length > CROWDED);
    const arrow = { id: "arrow", viewBox: "0 0 8 8", refX: 8, refY: 4, orient: "auto" };
    const marker = element(svg, "marker", { ...arrow, markerWidth: 6, markerHeight: 6 });
    element(marker, "path", { d: "M0 0L8 4L0 8z" });

    for (const edge of edges) {
      edge.view = element(svg, "g", { class: "edge" });
      edge.line = element(edge.view, "line");
      edge.label = element(edge.view, "text", { dy: 4 }, clipped([...edge.labels].join(", ")));
    }
    for (const node of nodes) {
      node.view = element(svg, "a", { class: `node type-${node.type}`, href: node.href });
      element(node.view, "circle", { r: node.radius });
      element(node.view, "text", { y: node.radius + 15 }, clipped(node.name));
      const light = (on) => () => highlight(on ? node : null, nodes, edges);
      for (const name of ["pointerenter", "focus"]) node.view.addEventListener(name, light(true));
      for (const name of ["pointerleave", "blur"]) node.view.addEventListener(name, light(false));
    }

    untangle(nodes, edges);
    // The pull is weaker along the longer side, so that the graph takes the shape of its frame.
    const shape = Math.sqrt(svg.clientWidth / svg.clientHeight);
    const simulation = d3
      .forceSimulation(nodes)
      .force("link", d3.forceLink(edges).distance(LINK))
      .force("charge", d3.forceManyBody().strength(-480))
      .force("collide", d3.forceCollide(46))
      .force("x", d3.forceX().strength(0.06 / shape))
      .force("y", d3.forceY().strength(0.08 * shape))
      .on("tick", () => place(nodes, edges))
      .stop();
    simulation.alpha(0.5).tick(300);
    place(nodes, edges);
    steer(figure, svg, nodes, simulation);
  }

  function place(nodes, edges) {
    for (const node of nodes) set(node.view, { transform: `translate(${node.x} ${node.y})` });
    for (const { source, target, line, label } of edges) {
      const [dx, dy] = [target.x - source.x, target.y - source.y];
      const reach = 1 - (target.radius + 2) / (Math.hypot(dx, dy) || 1);
      set(line, { x1: source.x, y1: source.y, x2: source.x + dx * reach, y2: source.y + dy * reach });
      set(label, { x: source.x + dx / 2, y: source.y + dy / 2 });
    }
  }

  function highlight(chosen, nodes, edges) {
    const near = new Set([chosen]);
    for (const edge of edges) {
      const touches = edge.source === chosen || edge.target === chosen;
      edge.view.classList.toggle("near", touches);
      if (touches) near.add(edge.source).add(edge.target);
    }
    for (const node of nodes) node.view.classList.toggle("near", near.has(node));
  }

  function steer(figure, svg, nodes, simulation) {
    const camera = { x: 0, y: 0, scale: 1 };
    const aim = (change) => {
      Object.assign(camera, change);
      const [width, height] = [svg.clientWidth / camera.scale, svg.clientHeight / camera.scale];
      set(svg, { viewBox: `${camera.x - width / 2} ${camera.y - height / 2} ${width} ${height}` });
    };
    const zoom = (factor) => aim({ scale: Math.min(Math.max(camera.scale * factor, 0.1), 4) });
    const fit = () => {
      const { x, y, width, height } = svg.getBBox();
      const scale = Math.min(svg.clientWidth / (width + 48), svg.clientHeight / (height + 48), 1.2);
      aim({ x: x + width / 2, y: y + height / 2, scale });
    };
    fit();
    aim({ scale: Math.max(camera.scale, LEGIBLE) });
    addEventListener("resize", () => aim({}));
    figure.querySelector("[data-fit]").addEventListener("click", fit);
    for (const button of figure.querySelectorAll("[data-zoom]")) {
      button.addEventListener("click", () => zoom(Number(button.dataset.zoom)));
    }
    svg.addEventListener("wheel", (event) => {
      if (!event.ctrlKey) return; // a plain wheel scrolls the page; a pinch sets ctrlKey
      event.preventDefault();
      zoom(Math.exp(-event.deltaY / 200));
    });

    let drag = null;
    svg.addEventListener("dragstart", (event) => event.preventDefault());
    svg.addEventListener("pointerdown", (event) => {
      const node = nodes.find((one) => one.view.contains(event.target));
      const { x, y } = node ?? camera;
      drag = { node, x, y, from: [event.clientX, event.clientY] };
    });
    svg.addEventListener("pointermove", (event) => {
      if (!drag || !event.buttons) return;
      const [dx, dy] = [event.clientX - drag.from[0], event.clientY - drag.from[1]];
      if (!svg.hasPointerCapture(event.pointerId) && Math.hypot(dx, dy) < DRAG_FROM) return;
      svg.setPointerCapture(event.pointerId); // which also keeps the drag from ending in a click
      if (drag.node) {
        drag.node.fx = drag.x + dx / camera.scale;
        drag.node.fy = drag.y + dy / camera.scale;
        simulation.alpha(0.2).restart();
      } else {
        aim({ x: drag.x - dx / camera.scale, y: drag.y - dy / camera.scale });
      }
    });
    addEventListener("pointerup", () => (drag = null));
  }
}
