/* exported makeHtml, makeSvg, formatShare, formatCost, compilePattern, readData */
// What the SVG and the HTML page share. The scripts stand in both, so they must hold no sequence that
// ends a CDATA section or a script element.
"use strict";

function makeElement(namespace, tag, attributes, children) {
    const element = document.createElementNS(namespace, tag);
    for (const [name, value] of Object.entries(attributes)) {
        element.setAttribute(name, value);
    }
    element.append(...children);
    return element;
}

function makeHtml(tag, attributes = {}, ...children) {
    return makeElement("http://www.w3.org/1999/xhtml", tag, attributes, children);
}

function makeSvg(tag, attributes = {}, ...children) {
    return makeElement("http://www.w3.org/2000/svg", tag, attributes, children);
}

function readData(parent) {
    return JSON.parse(parent.querySelector(':scope > script[type="application/json"]').textContent);
}

function formatShare(share) {
    const percent = share * 100;
    if (percent > 0 && percent < 0.01) {
        return "<0.01%";
    }
    if (percent > 99.9 && percent < 100) {
        return "99.9%";
    }
    return `${percent.toFixed(percent === 0 || percent === 100 ? 0 : percent < 1 ? 2 : 1)}%`;
}

function formatCount(count, noun) {
    return `${String(count).replace(/\B(?=(\d{3})+$)/g, ",")} ${noun}${count === 1 ? "" : "s"}`;
}

// The noun is that of vp_figure_noun().
function formatCost(noun, period, samples) {
    if (noun !== "byte" || period < 1024) {
        return formatCount(noun === "sample" ? samples : period, noun);
    }
    const power = Math.floor(Math.log2(period) / 10);
    return `${(period / 1024 ** power).toFixed(1)} ${"KMGTPE"[power - 1]}iB`;
}

// The rule of vp-search.h: the text as it is typed, or as a regular expression if it is one. Case
// matters only with a capital.
function compilePattern(pattern) {
    const flags = pattern === pattern.toLowerCase() ? "i" : "";
    const asTyped = pattern.replace(/[^\w\s]/g, "\\$&");
    try {
        return new RegExp(`${asTyped}|${pattern}`, flags);
    } catch {
        return new RegExp(asTyped, flags);
    }
}
