# Times dosearch on each line of standard input: graph, data and query, with tabs between and ";" within.
# Prints the CPU seconds and the verdict of each. The argument is the time limit in seconds.
library(dosearch)
limit <- as.numeric(commandArgs(trailingOnly = TRUE))
input <- file("stdin")
lines <- readLines(input)
close(input)

for (line in lines) {
  text <- strsplit(gsub(";", "\n", line, fixed = TRUE), "\t", fixed = TRUE)[[1]]
  start <- Sys.time()
  before <- proc.time()
  found <- tryCatch(
    dosearch(text[2], text[3], text[1], control = list(time_limit = limit / 3600, warn = FALSE))$identifiable,
    error = function(error) {
      message("dosearch: ", conditionMessage(error))
      NA
    }
  )
  seconds <- as.numeric(Sys.time() - start, units = "secs")
  # dosearch calls a search that it cut short "not identifiable", so only the clock tells the two apart.
  verdict <- if (is.na(found)) "error" else if (found) "formula" else if (seconds >= limit) "timeout" else "none"
  cat(sum((proc.time() - before)[c("user.self", "sys.self")]), verdict, "0\n")
}
