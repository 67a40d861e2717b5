/* global makeHtml, makeSvg, formatShare, formatCost, compilePattern, readData */
/* exported FlameGraph, startFlameDocument */
// Zoom, search and tooltips for a flame graph. vp-flame-json.c writes its data.
"use strict";

const MARK_INLINED = 1;
const MARK_UNFINISHED = 2;
const MARK_UNSAMPLED = 3;
const NARROWEST = 1;
const NARROWEST_LABELLED = 26;

function readFrames(data) {
    const kinds = data.kinds.map(([name, label, place, fill, darkFill, mark, isFunction]) => (
        { name, label, place, fill, darkFill, mark, isFunction }));
    const frames = [];
    for (const [parentIndex, kind, offset, total, self, samples, change] of data.frames) {
        const parent = frames[parentIndex];
        const depth = parent ? parent.depth + 1 : 0;
        const frame = { parent, kind: kinds[kind], offset, total, self, samples, change, depth };
        frame.children = [];
        parent?.children.push(frame);
        frames.push(frame);
    }
    return { kinds, frames };
}

class Labeller {
    constructor(svg) {
        const style = getComputedStyle(svg);
        this.context = makeHtml("canvas").getContext("2d");
        this.context.font = `${style.fontSize} ${style.fontFamily}`;
    }

    measure(text) {
        return this.context.measureText(text).width;
    }

    // A name loses its scopes before it loses its end.
    fit(label, room) {
        const scopes = label.split(/::(?![^<]*>)/);
        while (scopes.length > 1 && this.measure(scopes.join("::")) > room) {
            scopes.shift();
        }
        const text = scopes.join("::");
        const width = this.measure(text);
        if (width <= room) {
            return text;
        }
        const characters = [...text];
        characters.length = Math.floor(characters.length * room / width);
        while (characters.length > 1 && this.measure(`${characters.join("")}…`) > room) {
            characters.pop();
        }
        return characters.length > 1 ? `${characters.join("")}…` : "";
    }
}

class FlameGraph {
    // `measureWidth` gives the room that a graph of no fixed width may fill.
    constructor(svg, measureWidth) {
        this.svg = svg;
        this.data = readData(svg);
        Object.assign(this, readFrames(this.data));
        if (this.frames.length === 0) {
            return;
        }
        this.home = this.frames[this.data.home];
        this.zoom = this.home;
        this.width = svg.width.baseVal.value;
        this.rows = 0;
        this.labeller = new Labeller(svg);
        this.frameOf = new Map();

        svg.querySelector(".frames")?.remove();
        this.layer = makeSvg("g", { class: "frames" });
        this.card = makeHtml("div", { class: "card", role: "tooltip", hidden: "" });
        svg.append(this.layer, this.makeOverlay());
        this.listen();

        const resize = () => {
            this.width = this.data.fluid ? Math.max(measureWidth(), 480) : this.width;
            this.draw();
        };
        window.addEventListener("resize", resize);
        this.search(this.data.search);
        resize();
    }

    makeOverlay() {
        this.input = makeHtml("input", {
            type: "search", placeholder: "Search (regex)", "aria-label": "Search", spellcheck: "false",
        });
        this.matched = makeHtml("output", { class: "matched" });
        this.reset = makeHtml("button", { class: "reset" }, "Reset zoom");
        this.tools = makeHtml("div", { class: "tools" }, this.matched, this.input, this.reset);
        return makeSvg("foreignObject", { class: "overlay", width: "100%", height: "100%" }, this.tools, this.card);
    }

    listen() {
        const frameAt = (event) => this.frameOf.get(event.target.closest(".frame"));
        this.layer.addEventListener("click", (event) => this.zoomTo(frameAt(event) ?? this.zoom));
        this.layer.addEventListener("pointermove", (event) => this.hover(frameAt(event), event));
        this.layer.addEventListener("pointerleave", () => this.hover());
        this.reset.addEventListener("click", () => this.zoomTo(this.home));
        this.input.addEventListener("input", () => {
            this.search(this.input.value);
            this.draw();
        });
        // On a page with several graphs, keys go to the one that was clicked.
        const standsAlone = this.svg === document.documentElement;
        this.svg.setAttribute("tabindex", "-1");
        (standsAlone ? window : this.svg).addEventListener("keydown", (event) => this.onKey(event));
    }

    onKey(event) {
        if (event.key === "Escape" && event.target !== this.input) {
            this.zoomTo(this.home);
        } else if ((event.key === "f" && (event.ctrlKey || event.metaKey)) ||
                   (event.key === "/" && event.target !== this.input)) {
            event.preventDefault();
            this.input.select();
            this.input.focus();
        }
    }

    zoomTo(frame) {
        this.hover();
        this.zoom = frame.depth < this.home.depth ? this.home : frame;
        const { rows } = this;
        this.draw();
        if (!this.data.hanging) {
            window.scrollBy(0, (this.rows - rows) * this.data.rowHeight);
        }
    }

    search(pattern) {
        const regex = pattern && compilePattern(pattern);
        for (const kind of this.kinds) {
            kind.matches = Boolean(regex && kind.isFunction && (regex.test(kind.name) || regex.test(kind.label)));
        }
        // A stack counts once, at its first match.
        let sum = 0;
        for (const frame of this.frames) {
            const counted = frame.parent?.counted;
            frame.counted = counted || frame.kind.matches;
            sum += frame.counted && !counted ? Math.min(frame.total, this.home.total) : 0;
        }
        const share = formatShare(sum / this.home.total);
        this.input.value = pattern;
        this.matched.textContent = regex ? `Matched: ${this.data.complete ? "" : "at least "}${share}` : "";
        this.layer.classList.toggle("searching", Boolean(regex));
    }

    share(period) {
        return formatShare(period / this.frames[0].total);
    }

    // The card takes the place of the browser's own tooltip.
    hover(frame, event) {
        if (frame !== this.hovered) {
            this.hovered?.element.prepend(this.hovered.title);
            this.hovered = frame;
            this.card.hidden = !frame;
            frame?.title.remove();
            this.card.replaceChildren(...(frame ? this.describe(frame) : []));
        }
        if (frame) {
            const bounds = this.svg.getBoundingClientRect();
            const place = (pointer, size, room) => Math.max(4, pointer + size + 18 > room ? pointer - size - 14 : pointer + 14);
            const bottom = Math.min(bounds.height, window.innerHeight - bounds.top);
            this.card.style.left = `${place(event.clientX - bounds.left, this.card.offsetWidth, bounds.width)}px`;
            this.card.style.top = `${place(event.clientY - bounds.top, this.card.offsetHeight, bottom)}px`;
        }
    }

    describe(frame) {
        const line = (label, value, remark = "") =>
            makeHtml("div", {}, `${label} `, makeHtml("b", {}, value), ` ${remark}`);
        const lines = [
            makeHtml("div", {}, makeHtml("b", {}, frame.kind.name)),
            makeHtml("div", {}, frame.kind.place),
            line("Total", this.share(frame.total), formatCost(this.data.noun, frame.total, frame.samples)),
        ];
        if (frame.kind.isFunction && !this.data.hanging) {
            lines.push(line("Self", this.share(frame.self)));
        }
        return frame.change ? [...lines, line("Change", frame.change)] : lines;
    }

    // From `from` to `to`, in periods, in a row; with a gap after it.
    box(from, to, depth) {
        const width = this.width - 2 * this.data.margin;
        const toX = (period) => Math.round(Math.min(Math.max((period - this.zoom.offset) / this.zoom.total, 0), 1) * width);
        const size = toX(to) - toX(from);
        const y = (this.data.hanging ? depth : -depth - 1) * this.data.rowHeight + 1;
        return { x: toX(from), y, width: size >= 3 ? size - 1 : Math.max(size, 1), height: this.data.rowHeight - 1, rx: 2 };
    }

    drawFrame(frame) {
        const { kind } = frame;
        if (!frame.element) {
            frame.element = makeSvg("g");
            frame.title = makeSvg("title", {}, `${kind.name} (${formatCost(this.data.noun, frame.total, frame.samples)}, ${this.share(frame.total)})`);
            this.frameOf.set(frame.element, frame);
        }
        const box = this.box(frame.offset, frame.offset + frame.total, frame.depth);
        const parts = [frame.title, makeSvg("rect", { ...box, fill: kind.fill, style: `--dark:${kind.darkFill}` })];
        if (kind.mark === MARK_UNFINISHED || kind.mark === MARK_UNSAMPLED) {
            parts.push(makeSvg("rect", { ...box, class: kind.mark === MARK_UNSAMPLED ? "gap" : "hatch" }));
        } else if (kind.mark === MARK_INLINED && box.width >= 12) {
            parts.push(makeSvg("path", { d: `M${box.x + box.width - 1} ${box.y + 1}v5l-5-5z`, opacity: 0.45 }));
        }
        if (box.width >= NARROWEST_LABELLED) {
            parts.push(this.drawLabel(frame, box));
        }
        frame.element.replaceChildren(...parts);
        frame.element.setAttribute("class", "frame");
        frame.element.classList.toggle("match", kind.matches);
        frame.element.classList.toggle("caller", frame.depth < this.zoom.depth);
        frame.element.classList.toggle("inlined", kind.mark === MARK_INLINED);
        return frame.element;
    }

    drawLabel(frame, box) {
        const label = this.labeller.fit(frame.kind.label, box.width - 6);
        const text = makeSvg("text", { x: box.x + 4, y: box.y + 13 }, label);
        if (frame.total < frame.parent?.total && box.width - this.labeller.measure(label) > 78) {
            text.append(makeSvg("tspan", { dx: 7 }, this.share(frame.total)));
        }
        return text;
    }

    draw() {
        const { margin, top, rowHeight, hanging } = this.data;
        const least = this.zoom.total * NARROWEST / (this.width - 2 * margin);
        const shapes = document.createDocumentFragment();
        for (let caller = this.zoom.parent; caller; caller = caller.parent) {
            shapes.prepend(this.drawFrame(caller));
        }
        // The height never shrinks, so that the root stays where it is.
        const queue = [this.zoom];
        for (const frame of queue) {
            shapes.append(this.drawFrame(frame));
            let drawnTo = frame.offset;
            const fillTo = (end) => {
                if (end - drawnTo >= least) {
                    shapes.append(makeSvg("rect", { ...this.box(drawnTo, end, frame.depth + 1), class: "crowd" }));
                }
            };
            for (const child of frame.children.filter(({ total }) => total >= least)) {
                fillTo(child.offset);
                queue.push(child);
                drawnTo = child.offset + child.total;
            }
            fillTo(frame.offset + frame.total - frame.self);
            this.rows = Math.max(this.rows, frame.depth + (frame.self < frame.total ? 2 : 1));
        }
        this.layer.replaceChildren(shapes);

        const bottom = top + Math.max(this.rows, 6) * rowHeight;
        this.layer.setAttribute("transform", `translate(${margin} ${hanging ? top : bottom})`);
        this.svg.setAttribute("width", this.width);
        this.svg.setAttribute("height", bottom + margin);
        this.svg.setAttribute("viewBox", `0 0 ${this.width} ${bottom + margin}`);
        this.reset.disabled = this.zoom === this.home;
    }
}

function startFlameDocument() {
    const svg = document.documentElement;
    // The width of a scroll bar is kept free, as the graph's height may call for one.
    const graph = new FlameGraph(svg, () => window.innerWidth - 16);
    // A graph that is higher than the window opens at its root, and the tools come along.
    if (graph.tools) {
        window.addEventListener("scroll", () => {
            graph.tools.style.marginTop = `${window.scrollY}px`;
        });
        window.scrollTo(0, graph.data.hanging ? 0 : svg.height.baseVal.value);
    }
}
