// Arithmetic, calls, objects, strings, sorting, JSON and regular expressions.

function random(bound) {
  seed = (seed * 16807) % 2147483647;
  return seed % bound;
}

function word() {
  var text = "";
  for (var left = 2 + random(6); left > 0; left--)
    text += String.fromCharCode(97 + random(8));
  return text;
}

function insert(tree, key) {
  if (!tree) return { key: key, left: null, right: null };
  if (key < tree.key) tree.left = insert(tree.left, key);
  else tree.right = insert(tree.right, key);
  return tree;
}

function depth(tree) {
  return tree ? 1 + Math.max(depth(tree.left), depth(tree.right)) : 0;
}

var results = [];
for (var round = 0; round < repeats; round++) {
  var words = [], counts = {}, tree = null;
  for (var i = 0; i < 200; i++) {
    words.push(word());
    counts[words[i]] = (counts[words[i]] || 0) + 1;
    tree = insert(tree, random(100000));
  }
  results.push(depth(JSON.parse(JSON.stringify(tree))),
               Object.keys(counts).length,
               words.sort().join(" ").replace(/a[bc]+/g, "-").length);
}
results.join();
