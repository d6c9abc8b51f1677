package schema

//go:generate sh -c "go run ../cmd/runner schema > scenario.schema.json"
//go:generate sh -c "go run ../cmd/runner ops --markdown > ../docs/reference/ops.md"
