/* global makeHtml, makeSvg, formatShare, formatCost, compilePattern, readData, FlameGraph */
// The pie chart, the table and the threads of the page that vp-html-export.c writes.
"use strict";

const MOST_WEDGES = 8;
const FIRST_ROWS = 15;

function sumOf(slices, key) {
    return slices.reduce((sum, slice) => sum + slice[key], 0);
}

function readSlices(section) {
    const slices = [];
    for (const [parentIndex, period, samples, label, partsName] of readData(section)) {
        const slice = { parent: slices[parentIndex], period, samples, label, partsName, children: [] };
        if (label === "[unsampled]") {
            slice.color = "var(--dim-text)";
        }
        slice.parent?.children.push(slice);
        slices.push(slice);
    }
    return slices[0];
}

// The dearest children, and one slice that opens to the others.
function wedgesOf(slice) {
    if (slice.children.length <= MOST_WEDGES) {
        return slice.children;
    }
    const children = slice.children.slice(MOST_WEDGES - 1);
    const others = {
        label: `${children.length} others`,
        period: sumOf(children, "period"),
        samples: sumOf(children, "samples"),
        partsName: slice.partsName,
        color: "var(--neutral)",
        children,
    };
    return [...slice.children.slice(0, MOST_WEDGES - 1), others];
}

// Between two turns, clockwise from the top. Two arcs a side, as one cannot be a whole circle.
function ringPath(from, to) {
    const point = (turn, radius) =>
        `${radius * Math.sin(turn * 2 * Math.PI)} ${-radius * Math.cos(turn * 2 * Math.PI)}`;
    const arc = (turn, radius, sweep) => `A${radius} ${radius} 0 0 ${sweep} ${point(turn, radius)}`;
    const middle = (from + to) / 2;
    return `M${point(from, 100)}${arc(middle, 100, 1)}${arc(to, 100, 1)}` +
        `L${point(to, 62)}${arc(middle, 62, 0)}${arc(from, 62, 0)}z`;
}

function startPie(section) {
    const root = readSlices(section);
    const view = section.appendChild(makeHtml("div"));

    function makeCrumbs(way) {
        return makeHtml("nav", {}, ...way.map((slice, index) => {
            const button = makeHtml("button", {}, slice.label);
            button.addEventListener("click", () => show(way.slice(0, index + 1)));
            return button;
        }));
    }

    function show(way) {
        const open = way.at(-1);
        const ring = makeSvg("svg", { viewBox: "-105 -105 210 210", "aria-hidden": "true" },
            makeSvg("text", { class: "share" }, formatShare(open.period / root.period)),
            makeSvg("text", { y: 18 }, formatCost(section.dataset.noun, open.period, open.samples)));
        const list = makeHtml("div", { class: "wedges" }, makeHtml("h3", {}, open.partsName));
        let turn = 0;
        wedgesOf(open).forEach((wedge, index) => {
            const style = `--color:${wedge.color ?? `var(--series-${index})`}`;
            const share = formatShare(wedge.period / root.period);
            const from = turn;
            turn += wedge.period / (open.period || 1);
            const path = makeSvg("path", { d: ringPath(from, turn), style }, makeSvg("title", {}, `${wedge.label} (${share})`));
            const row = makeHtml("button", { style }, makeHtml("span", {}, wedge.label), makeHtml("span", {}, share));
            row.disabled = wedge.children.length === 0;
            row.addEventListener("click", () => show([...way, wedge]));
            path.addEventListener("click", () => row.click());
            ring.append(path);
            list.append(row);
        });
        view.replaceChildren(makeCrumbs(way), ring, list);
    }

    if (root.period === 0) {
        view.append("No samples");
    } else {
        show(root.children.length === 1 ? [root, root.children[0]] : [root]);
    }
}

function startTable(section) {
    const body = section.querySelector("tbody");
    const headers = [...section.querySelectorAll("th")];
    const rows = [...body.rows];
    const input = makeHtml("input", { type: "search", placeholder: "Filter (regex)", "aria-label": "Filter" });
    const more = makeHtml("button", { class: "more" });
    let limit = FIRST_ROWS;

    function show() {
        const regex = compilePattern(input.value);
        const found = rows.filter(({ cells }) =>
            [cells[3].title, cells[3].textContent, cells[4].textContent].some((text) => regex.test(text)));
        body.replaceChildren(...found.slice(0, limit));
        more.hidden = found.length <= limit;
        more.textContent = `Show more of ${found.length}`;
    }

    function sortBy(header) {
        const column = header.cellIndex;
        const numeric = "value" in (rows[0]?.cells[column].dataset ?? {});
        const order = header.getAttribute("aria-sort");
        const descending = order ? order === "ascending" : numeric;
        const compare = numeric
            ? (a, b) => a.dataset.value - b.dataset.value
            : (a, b) => a.textContent.localeCompare(b.textContent);
        rows.sort((a, b) => compare(a.cells[column], b.cells[column]) * (descending ? -1 : 1));
        headers.forEach((other) => other.removeAttribute("aria-sort"));
        header.setAttribute("aria-sort", descending ? "descending" : "ascending");
        show();
    }

    for (const header of headers) {
        header.replaceChildren(makeHtml("button", {}, header.textContent));
        header.addEventListener("click", () => sortBy(header));
    }
    input.addEventListener("input", show);
    more.addEventListener("click", () => {
        limit = Math.min(limit * 10, limit + 5000);
        show();
    });
    section.prepend(input);
    section.append(more);
    show();
}

function startThread(details) {
    const start = () => new FlameGraph(details.querySelector("svg"), () => details.clientWidth);
    if (details.open) {
        start();
    } else {
        details.addEventListener("toggle", start, { once: true });
    }
}

startPie(document.getElementById("pie"));
startTable(document.getElementById("functions"));
document.querySelectorAll("details").forEach(startThread);
