(* Maps, sorting, strings and floats. usage: ocamlrun work.byte SEED ROUNDS *)
module Counts = Map.Make (String)

let word () = String.init (2 + Random.int 3) (fun _ -> Char.chr (97 + Random.int 8))

let round () =
  let words = List.init 2000 (fun _ -> word ()) in
  let count = function None -> Some 1 | Some n -> Some (n + 1) in
  let counts = List.fold_left (fun m w -> Counts.update w count m) Counts.empty words in
  let ranked = List.sort (fun (_, a) (_, b) -> b - a) (Counts.bindings counts) in
  let points = Array.init 4000 (fun _ -> Random.float 1.0) in
  Array.sort Float.compare points;
  let text = Buffer.create 4096 in
  List.iteri (fun i (w, n) -> Printf.bprintf text "%s %d %d," w n (int_of_float (1e6 *. points.(i)))) ranked;
  Digest.to_hex (Digest.string (Buffer.contents text))

let () =
  Random.init (int_of_string Sys.argv.(1));
  for _ = 1 to int_of_string Sys.argv.(2) do
    print_endline (round ())
  done
