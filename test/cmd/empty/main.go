// Command empty does nothing. Its start is what the benchmark measures small commands against.
package main

func main() {}
