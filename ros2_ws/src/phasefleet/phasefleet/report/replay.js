"use strict";
// Plays the frames that scene.py lays out. Each array is [frame, robot], with NaN for an unknown pose.
(() => {
  const [canvas, play, scrub, pace, clock] = ["stage", "play", "scrub", "pace", "clock"].map((id) => document.getElementById(id));
  const scene = JSON.parse(document.getElementById("scene").textContent);
  const unpack = (text) => new Float32Array(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);
  const [x, y, heading, status] = [scene.x, scene.y, scene.heading, scene.status].map(unpack);
  const { times, names, radii, colours } = scene;
  const count = names.length, last = times.length - 1, pen = canvas.getContext("2d");
  const TRAIL_FRAMES = 80, LEAST_RADIUS = 9, LONGEST_REPLAY = 30;

  const [left, right, bottom, top] = scene.view;
  const scale = Math.min(canvas.width / (right - left), canvas.height / (top - bottom));
  const point = (across, up) => [
    canvas.width / 2 + (across - (left + right) / 2) * scale,
    canvas.height / 2 - (up - (bottom + top) / 2) * scale,
  ];
  const place = (frame, robot) => point(x[frame * count + robot], y[frame * count + robot]);

  function stroke(points, colour, width) {
    pen.beginPath();
    points.forEach(([across, up]) => pen.lineTo(across, up));
    Object.assign(pen, { strokeStyle: colour, lineWidth: width });
    pen.stroke();
  }

  function circle([across, up], radius, fill, edge, width = 2) {
    pen.beginPath();
    pen.arc(across, up, radius, 0, 2 * Math.PI);
    Object.assign(pen, { fillStyle: fill, strokeStyle: edge, lineWidth: width });
    pen.fill();
    pen.stroke();
  }

  function drawFloor(frame) {
    if (!scene.bodies) circle(point(0, 0), scale, "transparent", "#c8cdd3");
    if (scene.walls) {
      const [a, b, c, d] = scene.walls;
      stroke([point(a, c), point(b, c), point(b, d), point(a, d), point(a, c)], "#555d68", 4);
    }
    scene.obstacles.forEach(([across, up, radius]) => circle(point(across, up), radius * scale, "#999", "#999"));
    for (const pair of scene.edges) {
      const [a, b] = pair.map((robot) => place(frame, robot));
      if (scene.range === null || Math.hypot(a[0] - b[0], a[1] - b[1]) <= scene.range * scale) stroke([a, b], "#d5d9de", 2);
    }
  }

  function drawRobot(frame, robot) {
    const at = place(frame, robot), angle = heading[frame * count + robot], colour = colours[robot];
    const radius = Math.max(radii[robot] * scale, LEAST_RADIUS), ring = scene.rings[status[frame * count + robot]];
    if (scene.bodies) {
      const first = Math.max(frame - TRAIL_FRAMES, 0);
      stroke(Array.from({ length: frame + 1 - first }, (_, step) => place(first + step, robot)), `${colour}66`, 3);
    }
    if (ring) circle(at, radius + 8, "transparent", ring, 6);
    circle(at, radius, `${colour}55`, colour);
    const reach = radius + 24;
    stroke([at, [at[0] + reach * Math.cos(angle), at[1] - reach * Math.sin(angle)]], colour, 5);
    if (scene.named) {
      Object.assign(pen, { fillStyle: colour, font: "24px system-ui, sans-serif" });
      pen.fillText(names[robot], at[0] + radius + 12, at[1] + radius + 20);
    }
  }

  function show(frame) {
    pen.clearRect(0, 0, canvas.width, canvas.height);
    drawFloor(frame);
    names.forEach((_, robot) => drawRobot(frame, robot));
    scrub.value = frame;
    clock.value = `t = ${times[frame].toFixed(2)} s, order ${scene.order[frame].toFixed(3)}`;
  }

  let time = times[0], request = null, before = null;

  function pause() {
    cancelAnimationFrame(request);
    request = before = null;
    play.textContent = "Play";
  }

  function advance(now) {
    time += ((now - (before ?? now)) / 1000) * Number(pace.value);
    before = now;
    let frame = Number(scrub.value);
    while (frame < last && times[frame + 1] <= time) frame += 1;
    show(frame);
    if (frame === last) pause();
    else request = requestAnimationFrame(advance);
  }

  play.addEventListener("click", () => {
    if (request !== null) return pause();
    if (Number(scrub.value) === last) show(0);
    time = times[scrub.value];
    play.textContent = "Pause";
    request = requestAnimationFrame(advance);
  });
  scrub.addEventListener("input", () => {
    time = times[scrub.value];
    show(Number(scrub.value));
  });

  const usual = Math.max(1, Math.ceil((times[last] - times[0]) / LONGEST_REPLAY));
  for (const speed of [...new Set([0.25, 1, usual, 4 * usual])]) pace.add(new Option(`${speed}×`, speed, false, speed === usual));
  scrub.max = last;
  show(0);
})();
