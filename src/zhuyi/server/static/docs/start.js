// Starts Swagger UI. This is a file because the Content-Security-Policy allows no inline script.

const description = await (await fetch("openapi.json")).json();

SwaggerUIBundle({
  domNode: document.querySelector("main"),
  // Requests go to where this page came from, under any path of a proxy.
  spec: { ...description, servers: [{ url: new URL(".", location).href.slice(0, -1) }] },
  validatorUrl: null, // by default, another host
  tryItOutEnabled: true,
  syntaxHighlight: false, // the inspector's replies run to megabytes
});
