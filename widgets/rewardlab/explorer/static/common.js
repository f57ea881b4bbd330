// Small helpers that the other scripts share.

function make(tag, parent, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

// Text that is the same is left alone, so that it is neither laid out nor announced again.
function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

const inflated = (bytes) => new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));

// Writes plotly's kind of text into `parent`. It keeps subscripts, superscripts, bold and italics, and no other tag.
function writeText(parent, text) {
  const copy = (from, to) => {
    for (const node of from.childNodes) {
      if (node.nodeType === Node.TEXT_NODE) to.append(node.data);
      else if (node.nodeName === "BR") to.append(" ");
      else copy(node, /^(SUB|SUP|B|I)$/.test(node.nodeName) ? make(node.nodeName, to) : to);
    }
  };
  if (/[<&]/.test(text)) copy(new DOMParser().parseFromString(text, "text/html").body, parent);
  else parent.append(text);
  return parent;
}
