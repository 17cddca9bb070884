// Aborts under functions that V8 has optimised, compiled plainly, and only interprets.
function step(round, last) {
  if (round === last) process.abort();
  return round & 3;
}

function batch(rounds, last) {
  let total = 0;
  for (let round = 0; round < rounds; round++) total += step(round, last);
  return total;
}

for (let i = 0; i < 300; i++) batch(1000, -1);
[1].forEach(() => batch(1000, 999));
