import rafter

rows = rafter.predict("gemm n=4096 k=4096 recipe=fp8-rowwise", m=[1, 256, 4096], device="h100-sxm")
print(rows[["m", "estimate_us", "speedup", "verdict"]].round(2))
rafter.plot(rows, view="roofline").save("roofline.pdf")
