// Elements are made from text, never from markup, so a file's name cannot become part of the page.

export const $ = (selector) => document.querySelector(selector);
export const all = (selector) => [...document.querySelectorAll(selector)];

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function shape(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

export function closeButton(label, onclick) {
  const button = Object.assign($("#dismiss").content.firstChild.cloneNode(true), { onclick, title: label });
  button.setAttribute("aria-label", label);
  return button;
}

/** Leaves equal text alone, or a screen reader would say it again. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/** The browser's own storage, which the editor can do without if it is full or forbidden. */
export const memory = {
  get(name) {
    try {
      return JSON.parse(localStorage.getItem(`grabkit.${name}`));
    } catch {
      return null;
    }
  },
  set(name, value) {
    try {
      if (value === null) localStorage.removeItem(`grabkit.${name}`);
      else localStorage.setItem(`grabkit.${name}`, JSON.stringify(value));
    } catch {}
  },
};
