const data = JSON.parse(document.getElementById("data").textContent);
document.getElementById("summary").textContent = `${data.source} → ${data.translation}`;
