package tscode

import (
	"reflect"
	"strings"
	"testing"
	"testing/fstest"
)

func function(name, class string, complexity int, modules ...string) Function {
	return Function{Name: name, Class: class, Complexity: complexity, Modules: append([]string{}, modules...)}
}

func TestFunctions(t *testing.T) {
	for name, c := range map[string]struct {
		source string
		want   []Function
	}{
		"every branch.ts": {`export function f<T>(a: T[], b?: number): number {
			// if (x && y) in a comment
			if (a && b) {} else if (a || "if (&&") {} else {}
			for (const x of a) {} for (const k in a) {} for (;;) {} while (b) {} do {} while (b)
			switch (b) { case 1: case 2: break; default: }
			try {} catch {} finally {}
			try {} finally {}
			return a?.length ?? a.map(x => x ? 1 : 2)
		}`, []Function{function("f", "", 15)}},
		"imports.ts": {`import fs, { type Stats } from "fs"; import * as path from "path"
			import { a as b } from "./a"; import type { T } from "./t"
			import data from "./d.json" with { type: "json" }
			export const uses = async (x: T): Promise<Stats> => {
				await import("./lazy"); return fs.stat(path.join(b, data))
			}
			const shadows = (fs: string) => ({ path: fs }).path
			enum E { A = 1 }; interface I { m(): void }; declare function d(): void
			export function over(a: string): void; export function over(a: any) {}
			export namespace N { export function inner() {} export const arrow = () => 1 }
			export default function () {}`, []Function{
			function("uses", "", 1, "./a", "./d.json", "./lazy", "fs", "path"), function("shadows", "", 1),
			function("over", "", 1), function("inner", "N", 1), function("arrow", "N", 1), function("default", "", 1),
		}},
		"class.ts": {`import { Injectable, log } from "di"
			@Injectable() export abstract class C { constructor(private x: number) {} abstract a(): void
			static async m(@log y: number) { log() } get g() { return this.x || 0 } field = () => 1; n = 3;
			async u() { await using r = this.x; using q = r } }
			class D { #p() {} #q = () => 1 }
			export const api = { get() {}, put: (x: number) => x ?? 0, n: 1 } satisfies object`, []Function{
			function("m", "C", 1, "di"), function("g", "C", 2), function("field", "C", 1), function("u", "C", 1),
			function("#p", "D", 1), function("#q", "D", 1), function("get", "api", 1), function("put", "api", 2),
		}},
		"view.tsx": {`import React, { memo } from "react"; import { Row } from "./row"
			export const List = memo(({ xs }: { xs: string[] }) => <>{xs.length > 0 && <Row a="b ? c : d" />}</>)
			export default function Page() { return <div/> }`, []Function{
			function("List", "", 2, "./row"), function("Page", "", 1),
		}},
		"common.js": {`#!/usr/bin/env node
			const { readFile } = require("fs"), os = require("os").platform
			exports.a = function () { readFile() }; function P() {}; P.prototype.m = () => os
			module.exports = { b() {} }`, []Function{
			function("a", "", 1, "fs"), function("P", "", 1), function("m", "P", 1, "os"), function("b", "", 1),
		}},
	} {
		if got, err := Functions(name, c.source); err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %v, %v\nwant %v", name, got, err, c.want)
		}
	}
	for source, want := range map[string]string{
		"\nfunction f( {":                "bad.ts:2:",
		strings.Repeat("(", 1<<20):       "nested deeper",
		strings.Repeat("a=>", 300_000):   "statement longer",
		strings.Repeat("void ", 200_000): "statement longer",
	} {
		if _, err := Functions("bad.ts", source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestTestsGoWhereTheOthersAre(t *testing.T) {
	for tests, want := range map[string]string{
		"":                                       "src/a/new.test.ts",
		"src/b/old.spec.ts":                      "src/a/new.spec.ts",
		"src/b/__tests__/old.test.ts":            "src/a/__tests__/new.test.ts",
		"src/__tests__/b/old.test.ts":            "src/__tests__/a/new.test.ts",
		"test/b/old.test.ts":                     "test/a/new.test.ts",
		"test/old.ts test/helper.ts":             "test/new.ts",
		"tests/unit/src/b/old.test.ts":           "tests/unit/src/a/new.test.ts",
		"test/smoke.test.ts":                     "test/a/new.test.ts",
		"node_modules/x/test/old.test.ts":        "src/a/new.test.ts",
		"test/b/old.test.ts src/a/near.spec.ts":  "src/a/new.spec.ts",
		"src/a/near.spec.ts tests/a/new.test.js": "tests/a/new.test.js",
	} {
		files := fstest.MapFS{}
		for file := range strings.FieldsSeq("src/a/new.ts src/a/near.ts src/b/old.ts " + tests) {
			files[file] = new(fstest.MapFile)
		}
		if got := TestPath(files, "src/a/new.ts"); got != want {
			t.Errorf("beside %s: got %s, want %s", tests, got, want)
		}
	}
}
