"use strict";
// Puts the deflated markup of a large report in the body's place. The page's policy lets no script in it run.

async function unpackBody() {
  const letters = atob(document.getElementById("packed").content.textContent);
  const bytes = Uint8Array.from(letters, (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  document.body.innerHTML = await new Response(stream).text();
}

